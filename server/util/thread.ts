import { channel } from "node:diagnostics_channel";
import { once } from "node:events";
import { join } from "node:path";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { Backoff } from "./backoff";
import { messageOf } from "./errors";
import { packageRoot } from "./folders";
import { onAbort, pause } from "./signals";

/** A thread that has run for this long starts again after the shortest pause. */
const SETTLED_MS = 60_000;

/** Each message is `{ name, worker }`, for a thread that has just started. Tests end them by it. */
export const threadStarts = channel("watchglass:thread");

export interface ThreadOptions<In, Out> extends Pick<
  WorkerOptions,
  "workerData" | "resourceLimits"
> {
  signal: AbortSignal;
  /** At every start, the first included. A new thread knows nothing that the last was sent. */
  onStart?: (send: (message: In) => void) => void;
  onMessage: (message: Out) => void;
  /** After its last message. It starts again within half a second, or later if it keeps dying. */
  onDeath: (reason: string) => void;
}

export interface Thread<In> {
  /** False between a death and the next start, when the message is dropped. */
  send(message: In): boolean;
  /** Resolves after the signal has aborted, once the thread has ended. */
  stopped: Promise<void>;
}

/**
 * Runs the file `NAME-thread.ts`, wherever in server/ that is, until the signal aborts. It runs as
 * built: scripts/build-threads.js puts it in dist/, for the tests and the soak too.
 */
export function startThread<In, Out>(name: string, options: ThreadOptions<In, Out>): Thread<In> {
  const { signal, onStart, onMessage, onDeath, ...settings } = options;
  let current: Worker | undefined;

  /** Resolves with why it ended. */
  function runOnce(): Promise<string> {
    const worker = (current = new Worker(fileOf(name), { name, ...settings }));
    const unlink = onAbort(signal, () => void worker.terminate());
    let failure: string | undefined;
    worker.on("error", (error) => (failure = messageOf(error)));
    worker.on("message", (message: Out) => {
      if (!signal.aborted) onMessage(message);
    });
    threadStarts.publish({ name, worker });
    onStart?.((message) => worker.postMessage(message));
    return new Promise((resolve) => {
      worker.once("exit", (code) => {
        unlink();
        current = undefined;
        resolve(failure ?? `it exited with code ${code}`);
      });
    });
  }

  async function keepRunning(): Promise<void> {
    const backoff = new Backoff();
    const isWanted = () => !signal.aborted;
    while (isWanted()) {
      const startedAt = performance.now();
      const reason = await runOnce();
      if (isWanted()) onDeath(reason);
      if (performance.now() - startedAt > SETTLED_MS) backoff.reset();
      await pause(backoff.next(), signal);
    }
  }

  return {
    send(message) {
      current?.postMessage(message);
      return current !== undefined;
    },
    stopped: keepRunning(),
  };
}

/** Runs `NAME-thread.ts` for one piece of work: it takes `workerData`, and posts one answer. */
export async function askThread<Out>(name: string, workerData: unknown, signal?: AbortSignal) {
  const worker = new Worker(fileOf(name), { name, workerData });
  try {
    const [answer] = (await once(worker, "message", { signal })) as [Out];
    return answer;
  } finally {
    await worker.terminate();
  }
}

function fileOf(name: string): string {
  return join(packageRoot(), "dist", `${name}-thread.js`);
}
