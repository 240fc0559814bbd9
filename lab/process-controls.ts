import type { LabProcess } from "./spawn-tethered";
import { startProcess, type ProcessOptions } from "./start-process";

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

  /** SIGTERM. Resolves when it has exited. */
  async function terminate() {
    terminated = true;
    current?.signal("SIGTERM");
    await current?.exited;
  }

  return { controls, terminate };
}
