import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnTethered, type LabProcess } from "./spawn-tethered";

export interface ProcessOptions {
  binary: string;
  args: string[];
  /** Polled until it gives true. A rejection means "not yet". */
  isReady: (process: LabProcess) => Promise<boolean>;
  /** Gives up on the start. */
  signal?: AbortSignal | undefined;
}

const startLimitMs = 60_000;

/** Starts a process that cannot outlive this one, and waits until it is ready. */
export async function startProcess(options: ProcessOptions): Promise<LabProcess> {
  options.signal?.throwIfAborted();
  const started = await spawnTethered(options.binary, options.args);
  try {
    await untilReady(started, options);
    return started;
  } catch (error) {
    await started.kill();
    throw error;
  }
}

async function untilReady(started: LabProcess, options: ProcessOptions): Promise<void> {
  const failure = (what: string, cause: unknown) => {
    const tail = started.lastLines();
    return new Error(`${basename(options.binary)} ${what}. Its log ends:\n${tail}`, { cause });
  };
  const deadline = performance.now() + startLimitMs;
  let lastError: unknown;

  while (started.running()) {
    options.signal?.throwIfAborted();
    if (performance.now() > deadline) {
      throw failure(`was not ready after ${startLimitMs / 1000} s`, lastError);
    }
    try {
      if (await options.isReady(started)) return;
    } catch (error) {
      lastError = error;
    }
    await sleep(50);
  }
  await started.exited;
  throw failure("exited while starting", lastError);
}
