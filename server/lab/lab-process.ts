import { spawn } from "node:child_process";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface LabProcess {
  pid: number;
  /** Settles when the process has exited and its ports are free. */
  exited: Promise<void>;
  running: () => boolean;
  /** The end of what it has written to stdout and stderr. */
  log: () => string;
  signal: (name: NodeJS.Signals) => void;
  kill: () => Promise<void>;
}

export interface ProcessOptions {
  binary: string;
  args: string[];
  /** Polled until it gives true. A rejection means "not yet". */
  isReady: (process: LabProcess) => Promise<boolean>;
  /** Gives up on the start. */
  signal?: AbortSignal | undefined;
}

const startLimitMs = 90_000;
const logLimit = 64 * 1024;
const reportedLines = 15;

// The shell becomes the binary, and leaves a reaper in their own process group that waits on a
// pipe from us. However we die, the pipe closes and the reaper kills the group, frozen or not.
const tether = '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a process that cannot outlive this one, and waits until it is ready. */
export async function startProcess(options: ProcessOptions): Promise<LabProcess> {
  const started = await spawnTethered(options);
  try {
    await untilReady(started, options);
    return started;
  } catch (error) {
    await started.kill();
    throw error;
  }
}

async function spawnTethered({ binary, args }: ProcessOptions): Promise<LabProcess> {
  const child = spawn("/bin/sh", ["-c", tether, "watchglass-reaper", binary, ...args], {
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: withoutEtcdSettings(process.env),
  });
  let log = "";
  for (const output of [child.stdout, child.stderr]) {
    output?.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-logLimit)));
  }
  child.once("exit", () => child.stdio[3]?.destroy());
  const exited = new Promise<void>((resolve) => child.once("close", () => resolve()));
  await new Promise((resolve, reject) => child.once("spawn", resolve).on("error", reject));
  if (child.pid === undefined) throw new Error(`${binary} has no process id`);

  return {
    pid: child.pid,
    exited,
    running: () => child.exitCode === null && child.signalCode === null,
    log: () => log,
    signal: (name) => void child.kill(name),
    kill() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}

/** etcd reads a flag from each `ETCD_` variable, so a user's could point it at their own cluster. */
function withoutEtcdSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isSetting = (name: string) => name.startsWith("ETCD_") && name !== "ETCD_UNSUPPORTED_ARCH";
  const unset = Object.keys(env).filter(isSetting);
  return { ...env, ...Object.fromEntries(unset.map((name) => [name, undefined])) };
}

async function untilReady(started: LabProcess, options: ProcessOptions): Promise<void> {
  const failure = (what: string, cause: unknown) => {
    const tail = started.log().trimEnd().split("\n").slice(-reportedLines).join("\n");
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
