import type { State } from "@/lib/core/state";
import type { Note } from "@/lib/model/note";
import type { Interval } from "@/lib/util/interval";
import { Refusal } from "../util/errors";
import type { Logger } from "../util/log";
import { onAbort } from "../util/signals";
import { startThread, type Thread } from "../util/thread";
import { errorFrom, type Call, type Reply, type Request } from "./calls";
import type { ObjectPage, PageQuery } from "./object-pages";
import type { Bytes, Question } from "./questions";

/** How long a thread that is being closed may take to come out of SQLite. */
const CLOSING_MS = 5000;

/** The main thread's hold on a recording: the server's own history, or an incident. */
export interface Reader {
  /** The moments that can be asked for, in epoch ms. */
  extent: Interval;
  /** Gives the whole body of the answer. */
  ask(question: Question, signal?: AbortSignal): Promise<Bytes>;
  /** The present, which the server has at hand and the history may lack. */
  live?: {
    /** With when each node was last probed, which costs a copy of it: or only these. */
    state(nodeKeys?: string[]): State;
    /** Absent for a watch that is not running. */
    objects(watch: string, query: PageQuery): (ObjectPage & { seq: number }) | undefined;
  };
}

/** Reads history and incident files in a thread of its own, so that no reader holds up the rest. */
export class Queries {
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private lastId = 0;
  private readonly ending = new AbortController();
  private readonly thread: Thread<Request>;

  constructor(log: Pick<Logger, "error">) {
    this.thread = startThread<Request, Reply>("queries", {
      signal: this.ending.signal,
      onMessage: (reply) => this.waiting.get(reply.id)?.(reply),
      onDeath: (reason) => {
        log.error(`the thread that reads history died, and is being started again: ${reason}`);
        this.failAll(`the thread that reads history died (${reason}): ask again`);
      },
    });
  }

  /** An incident's file is sent only when the thread does not have it open under that key. */
  incident(key: string, extent: Interval, file: () => Promise<Buffer>): Reader {
    return {
      extent,
      ask: async (question, signal) =>
        (await this.send({ call: "ask", of: { key }, question }, signal)) ??
        this.call({ call: "ask", of: { key, file: await file() }, question }, signal),
    };
  }

  /** Checks all of a file, and keeps it open under a key. */
  async open(key: string, file: Buffer): Promise<void> {
    await this.call({ call: "open", key, file });
  }

  /** Frees an incident that will not be asked for again. */
  forget(key: string): void {
    this.thread.send({ id: ++this.lastId, call: "forget", key });
  }

  /** An incident file without one note, and with others. */
  renote(file: Buffer, without: string | undefined, added: Note[]): Promise<Bytes> {
    return this.call({ call: "renote", file, without, added });
  }

  async call(call: Call, signal?: AbortSignal): Promise<Bytes> {
    return (await this.send(call, signal)) ?? new Uint8Array();
  }

  /** Call it before the journal is closed, since only the last connection tidies its log away. */
  async close(): Promise<void> {
    // To end a thread in the middle of a statement can end the whole process.
    if (this.lastId > 0) {
      await this.send({ call: "close" }, AbortSignal.timeout(CLOSING_MS)).catch(() => undefined);
    }
    this.ending.abort();
    await this.thread.stopped;
    this.failAll("the server is stopping");
  }

  private send(call: Call, signal = new AbortController().signal): Promise<Bytes | undefined> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      if (!this.thread.send({ id, ...call })) {
        throw new Refusal("unavailable", "the thread that reads history is starting: ask again");
      }
      // A browser that zooms on gives up its last question, which is no failure of ours.
      const unlink = onAbort(signal, () => {
        this.waiting.delete(id);
        this.thread.send({ id, call: "cancel" });
        reject(new Refusal("invalid", "the request was given up"));
      });
      if (signal.aborted) return;
      this.waiting.set(id, ({ bytes, failure }) => {
        this.waiting.delete(id);
        unlink();
        if (failure) reject(errorFrom(failure));
        else resolve(bytes);
      });
    });
  }

  private failAll(message: string): void {
    for (const [id, settle] of this.waiting)
      settle({ id, failure: { reason: "unavailable", message } });
  }
}
