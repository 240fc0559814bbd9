import { rm } from "node:fs/promises";
import { join } from "node:path";
import { freePort } from "@/lab/free-port";
import { eventSchema, type RecordedEvent } from "@/lib/core/events";
import type { Snapshot } from "@/lib/core/state";
import type { Watch } from "@/lib/kinds/watch/watch";
import type { EventsPage, ObjectsPage } from "@/lib/protocol/answers";
import { scratchDir } from "@/server/util/folders";
import { takingTurns } from "@/server/util/steps";
import { Child } from "./child";
import type { ThreadName, Version } from "./history";
import type { Resources } from "./measure-resources";
import type { Order } from "./server-main";
import type { SiteContext } from "./sites/site";

/** Watchglass as the checks see it: one process, or replicas behind a balancer. */
export interface Deployment {
  /** Where browsers connect. */
  port: number;
  get<Answer>(route: string, query?: Record<string, string>, limitMs?: number): Promise<Answer>;
  state(): Promise<Snapshot>;
  watch(id: string): Promise<Watch>;
  objects(watch: string): Promise<Version[]>;
  events(): Promise<RecordedEvent[]>;
  /** Of a process that runs from the start to the end. */
  measure(): Promise<Resources>;
  /** Says whether it was running. */
  killThread(name: ThreadName): Promise<boolean>;
  /** Does the work while there is one history, and no replica is being broken. */
  steadily<Result>(work: () => Promise<Result>): Promise<Result>;
}

export interface ServerProcess extends Deployment {
  child: Child;
  /** On the same port. */
  restart(how: { emptyDisk: boolean }): Promise<void>;
}

/** Runs the whole server, and reads it only through its public API. */
export async function startServerProcess(
  { postgres, ...sources }: Record<string, unknown>,
  context: SiteContext,
  onExit: (error: Error) => void,
): Promise<ServerProcess> {
  const { teardown, signal } = context;
  const scratch = scratchDir("soak");
  teardown.add(scratch.remove);
  const [dir, port] = [join(scratch.path, "data"), await freePort()];
  const config = { ...sources, server: { port }, history: { dir, postgres } };
  const child = new Child("server-main", context, onExit);
  const url = await child.start<string>(config);
  const inTurn = takingTurns();
  const order = <Answer>(what: Order) => inTurn(() => child.ask<Answer>(what));

  async function get<Answer>(route: string, query = {}, limitMs?: number): Promise<Answer> {
    signal.throwIfAborted();
    const address = `${url}/api/v1/${route}?${new URLSearchParams(query).toString()}`;
    const response = await fetch(address, {
      // A kept-alive connection would show among the server's sockets.
      headers: { connection: "close" },
      signal: limitMs === undefined ? undefined : AbortSignal.timeout(limitMs),
    });
    if (!response.ok) throw new Error(`${route} got ${response.status}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  return {
    port,
    child,
    get,
    async restart({ emptyDisk }) {
      if (emptyDisk) await rm(dir, { recursive: true });
      await child.start(config);
    },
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
    measure: () => order({ do: "measure" }),
    killThread: async (name) =>
      (await order<{ wasRunning: boolean }>({ do: "kill thread", name })).wasRunning,
    steadily: (work) => work(),
  };
}
