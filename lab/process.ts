import { spawn } from "node:child_process";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** What can be done to a server of the lab, across its restarts. */
export interface ProcessControls {
  /** Starts it on the same ports and data, unless it is running, and waits until it answers. */
  start: () => Promise<void>;
  /** SIGKILL. Resolves when it is gone. */
  kill: () => Promise<void>;
  /** SIGSTOP: the kernel still accepts connections, and nothing answers them. */
  freeze: () => void;
  thaw: () => void;
  isFrozen: () => boolean;
  phase: () => "starting" | "running" | "draining" | "stopped";
  /** The end of its latest log. */
  log: () => string;
}

export function processControls(options: () => ProcessOptions) {
  let current: LabProcess | undefined;
  let starting: Promise<void> | undefined;
  let frozen = false;
  let terminated = false;

  async function launch() {
    try {
      frozen = terminated = false;
      current = await startProcess(options());
    } finally {
      starting = undefined;
    }
  }

  function setFrozen(next: boolean) {
    frozen = next;
    current?.signal(next ? "SIGSTOP" : "SIGCONT");
  }

  const controls: ProcessControls = {
    async start() {
      if (!current?.running()) await (starting ??= launch());
    },
    async kill() {
      await Promise.allSettled([starting]);
      await current?.kill();
    },
    freeze: () => setFrozen(true),
    thaw: () => setFrozen(false),
    isFrozen: () => frozen,
    phase() {
      if (starting) return "starting";
      if (!current?.running()) return "stopped";
      return terminated ? "draining" : "running";
    },
    log: () => current?.log() ?? "",
  };

  /** Resolves when it has exited. */
  async function terminate(signal: NodeJS.Signals = "SIGTERM") {
    terminated = true;
    current?.signal(signal);
    await current?.exited;
  }

  return { controls, terminate };
}

export interface ProcessOptions {
  binary: string;
  args: string[];
  /** Who runs it, where that is not us. */
  user?: { uid: number; gid: number };
  /** Polled until it gives true. A rejection means "not yet". */
  isReady: (process: LabProcess) => Promise<boolean>;
  /** Gives up on the start. */
  signal?: AbortSignal | undefined;
}

const startLimitMs = 60_000;

/** Starts a process that cannot outlive this one, and waits until it is ready. */
export async function startProcess(options: ProcessOptions): Promise<LabProcess> {
  options.signal?.throwIfAborted();
  const started = await spawnTethered(options.binary, options.args, undefined, options.user);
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

interface LabProcess {
  /** Gives the exit code, once the process is gone and its ports are free. */
  exited: Promise<number | null>;
  running: () => boolean;
  /** The end of what it has written to stdout and stderr. */
  log: () => string;
  /** As much of that as suits an error message. */
  lastLines: () => string;
  signal: (name: NodeJS.Signals) => void;
  kill: () => Promise<void>;
}

const logLimit = 64 * 1024;
const reportedLines = 15;

// The shell becomes the binary, and leaves a reaper in their own process group that waits on a
// pipe from us. However we die, the pipe closes and the reaper kills the group, frozen or not.
const tether = '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a process that cannot outlive this one. */
export async function spawnTethered(
  binary: string,
  args: string[],
  cwd?: string,
  user?: ProcessOptions["user"],
): Promise<LabProcess> {
  const child = spawn("/bin/sh", ["-c", tether, "watchglass-reaper", binary, ...args], {
    ...user,
    cwd: cwd ?? (user && "/"),
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: withoutEtcdSettings(process.env),
  });
  let log = "";
  for (const output of [child.stdout, child.stderr]) {
    output?.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-logLimit)));
  }
  child.once("exit", () => child.stdio[3]?.destroy());
  const exited = new Promise<number | null>((resolve) => child.once("close", resolve));
  await new Promise((resolve, reject) => child.once("spawn", resolve).on("error", reject));

  return {
    exited,
    running: () => child.exitCode === null && child.signalCode === null,
    log: () => log,
    lastLines: () => log.trimEnd().split("\n").slice(-reportedLines).join("\n"),
    signal: (name) => void child.kill(name),
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** etcd reads a flag from each `ETCD_` variable, so a user's could point it at their own cluster. */
function withoutEtcdSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const isSetting = (name: string) => name.startsWith("ETCD_") && name !== "ETCD_UNSUPPORTED_ARCH";
  const unset = Object.keys(env).filter(isSetting);
  return { ...env, ...Object.fromEntries(unset.map((name) => [name, undefined])) };
}
