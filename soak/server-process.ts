import { fork } from "node:child_process";
import { once } from "node:events";
import { eventSchema, type RecordedEvent } from "@/lib/core/events";
import type { Snapshot } from "@/lib/core/state";
import type { Watch } from "@/lib/kinds/watch/watch";
import type { EventsPage, ObjectsPage } from "@/lib/protocol/answers";
import { scratchDir } from "@/server/util/folders";
import type { Version } from "./history";
import type { Resources } from "./measure-resources";
import type { SiteContext } from "./sites/site";

export interface ServerProcess {
  port: number;
  state(): Promise<Snapshot>;
  watch(id: string): Promise<Watch>;
  objects(watch: string): Promise<Version[]>;
  events(): Promise<RecordedEvent[]>;
  measure(): Promise<Resources>;
}

/** Runs the whole server, and reads it only through its public API. */
export async function startServerProcess(
  sources: object,
  { teardown, signal }: SiteContext,
  onExit: (error: Error) => void,
): Promise<ServerProcess> {
  const { path: dir, remove } = scratchDir("soak");
  teardown.add(remove);
  const config = JSON.stringify({ ...sources, server: { port: 0 }, history: { dir } });
  // The two entry points are bundled side by side.
  const child = fork(new URL("server-main.mjs", import.meta.url), [config], {
    execArgv: ["--expose-gc", "--enable-source-maps"],
  });
  const exited = new Promise((resolve) => child.once("exit", resolve));
  child.once("exit", (code, killer) => onExit(new Error(`the server exited (${code ?? killer})`)));
  teardown.add(() => {
    child.kill("SIGKILL");
    return exited;
  });

  const nextMessage = async <Message>() => (await once(child, "message", { signal }))[0] as Message;
  const url = await nextMessage<string>();

  async function get<Answer>(route: string, query: Record<string, string> = {}): Promise<Answer> {
    signal.throwIfAborted();
    const address = `${url}/api/v1/${route}?${new URLSearchParams(query).toString()}`;
    // A kept-alive connection would show among the server's sockets.
    const response = await fetch(address, { headers: { connection: "close" } });
    if (!response.ok) throw new Error(`${route} got ${response.status}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  return {
    port: Number(new URL(url).port),
    state: () => get<Snapshot>("state"),
    async watch(id) {
      const watch = (await get<Snapshot>("state")).watches.find((each) => each.id === id);
      if (!watch) throw new Error(`the server has no watch ${id}`);
      return watch;
    },
    async objects(watch) {
      const objects: Version[] = [];
      let cursor: string | undefined;
      do {
        const query = { watch, limit: "100", ...(cursor !== undefined && { cursor }) };
        const page = await get<ObjectsPage>("objects", query);
        objects.push(...page.objects.map(({ key, revision }) => ({ key, revision })));
        cursor = page.cursor;
      } while (cursor !== undefined);
      return objects;
    },
    async events() {
      const { seq: last } = await get<Snapshot>("state");
      const events: RecordedEvent[] = [];
      for (;;) {
        const query = { after: String(events.at(-1)?.seq ?? 0), before: String(last + 1) };
        const page = await get<EventsPage>("events", query);
        if (page.events.length === 0) return events;
        events.push(...page.events.map((event) => eventSchema.parse(event)));
      }
    },
    measure() {
      child.send("measure");
      return nextMessage<Resources>();
    },
  };
}
