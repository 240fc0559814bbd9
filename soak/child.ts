import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { SiteContext } from "./sites/site";

/** One of the harness's other entry points, which are bundled beside it, across its restarts. */
export class Child {
  private current: { process: ChildProcess; exited: Promise<unknown> } | undefined;

  constructor(
    private readonly entry: "server-main" | "agent-main",
    private readonly context: SiteContext,
    /** For an exit that nobody asked for. */
    private readonly onExit: (error: Error) => void,
  ) {
    context.teardown.add(() => this.end("SIGKILL"));
  }

  /** Resolves with its first message. */
  start<Message>(settings: object): Promise<Message> {
    const file = new URL(`${this.entry}.mjs`, import.meta.url);
    const child = fork(file, [JSON.stringify(settings)], { execArgv: ["--expose-gc"] });
    this.current = { process: child, exited: once(child, "exit") };
    child.once("exit", (code, killer) => {
      if (this.current?.process !== child) return;
      this.onExit(new Error(`${this.entry} exited (${code ?? killer})`));
    });
    return this.nextMessage(child);
  }

  ask<Message>(order: object): Promise<Message> {
    if (!this.current) throw new Error(`${this.entry} is not running`);
    this.current.process.send(order);
    return this.nextMessage(this.current.process);
  }

  signal(name: "SIGSTOP" | "SIGCONT"): void {
    this.current?.process.kill(name);
  }

  /** Resolves when it is gone. */
  async end(how: "SIGKILL" | "SIGTERM"): Promise<void> {
    const { current } = this;
    this.current = undefined;
    current?.process.kill(how);
    await current?.exited;
  }

  private async nextMessage<Message>(child: ChildProcess): Promise<Message> {
    return (await once(child, "message", { signal: this.context.signal }))[0] as Message;
  }
}
