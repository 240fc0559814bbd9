import type { IncomingMessage } from "node:http";
import { Agent, get } from "node:https";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { messageOf } from "@/server/util/errors";
import { onAbort, pause, scoped } from "@/server/util/signals";
import { splitLines } from "@/server/util/parse";

/** The real loop had no pause at all. This one spares the machine, and so flatters the model. */
const LOOP_PAUSE_MS = 40;
const BACKOFF = { firstMs: 1000, capMs: 8000 };

const kubeObject = z.object({
  metadata: z.object({ resourceVersion: z.string() }),
  status: z
    .object({ conditions: z.array(z.object({ type: z.string(), status: z.string() })).optional() })
    .optional(),
});
type KubeObject = z.infer<typeof kubeObject>;
const list = kubeObject.extend({ items: z.array(kubeObject) });
const watchEvent = z.object({ type: z.string(), object: z.unknown() });

export interface NaiveOptions {
  /** The URL of a collection. */
  url: string;
  ca: string;
  token: string;
  /** All that its user is ever told of trouble. */
  onError: (message: string) => void;
  signal: AbortSignal;
}

/** A model of the fabric8 Kubernetes client's old behaviour. Each mistake is marked where it is made. */
export class NaiveClient {
  private readonly agent: Agent;

  constructor(private readonly options: NaiveOptions) {
    this.agent = new Agent({ keepAlive: true, ca: options.ca });
    onAbort(options.signal, () => this.agent.destroy());
  }

  /** "Watches" one object until it is Available. */
  async follow(name: string): Promise<void> {
    const { signal } = this.options;
    for (;;) {
      // Mistake: only a collection can be watched. Here the server sends the object and is done.
      const answer = await this.get(`/${name}?watch=1`, signal);
      if (isAvailable(kubeObject.safeParse(await json(answer)).data)) return;
      await pause(LOOP_PAUSE_MS, signal);
    }
  }

  /** Waits for one object to be Available. */
  wait(name: string, timeoutMs: number): Promise<"met" | "timedOut"> {
    return scoped(this.options.signal, ({ signal }) => {
      return new Promise((resolve) => {
        void pause(timeoutMs, signal).then(() => resolve("timedOut"));
        // Mistake: a deletion is just one more event that does not meet the goal.
        const see = (object: KubeObject) => isAvailable(object) && resolve("met");
        void this.watch(see, `metadata.name=${name}`, signal);
      });
    });
  }

  /** Lists the collection, then watches it until the signal aborts. */
  async watch(see: (object: KubeObject) => void, selector = "", signal = this.options.signal) {
    const query = `?fieldSelector=${encodeURIComponent(selector)}`;
    let version: string | undefined;
    let backoffMs = BACKOFF.firstMs;
    while (!signal.aborted) {
      try {
        if (version === undefined) {
          const { metadata, items } = list.parse(await json(await this.get(query, signal)));
          version = metadata.resourceVersion;
          for (const item of items) see(item);
        }
        const answer = await this.get(`${query}&watch=1&resourceVersion=${version}`, signal);
        if (answer.statusCode === 200) backoffMs = BACKOFF.firstMs;
        for await (const object of objectsIn(answer)) {
          version = object.metadata.resourceVersion;
          see(object);
        }
      } catch (error) {
        this.report(error, signal);
      }
      // Mistake: a clean end is routine, yet it is sat out like a failure.
      await pause(backoffMs, signal);
      backoffMs = Math.min(backoffMs * 2, BACKOFF.capMs);
    }
  }

  private report(error: unknown, signal: AbortSignal): void {
    if (!signal.aborted) this.options.onError(messageOf(error));
  }

  private get(rest: string, signal: AbortSignal): Promise<IncomingMessage> {
    const { url, token } = this.options;
    const headers = { authorization: `Bearer ${token}` };
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      get(url + rest, { agent: this.agent, headers, signal }, resolve).on("error", reject);
    });
  }
}

async function* objectsIn(answer: IncomingMessage): AsyncGenerator<KubeObject> {
  for await (const { text } of splitLines(answer, Infinity, Error)) {
    // Mistake: a Status, as the answer or as an event, holds no object and is dropped.
    if (answer.statusCode !== 200 || text === "") continue;
    const { type, object } = watchEvent.parse(JSON.parse(text));
    if (type !== "ERROR") yield kubeObject.parse(object);
  }
}

function isAvailable(object: KubeObject | undefined): boolean {
  const conditions = object?.status?.conditions ?? [];
  return conditions.some(({ type, status }) => type === "Available" && status === "True");
}
