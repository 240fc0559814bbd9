import { spawn } from "node:child_process";

export interface LabProcess {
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
): Promise<LabProcess> {
  const child = spawn("/bin/sh", ["-c", tether, "watchglass-reaper", binary, ...args], {
    cwd,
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
