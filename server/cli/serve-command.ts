import { setFlagsFromString } from "node:v8";
import type { Flags } from "./apply-flags";
import { ConfigFollower } from "./config-follower";
import { createLog } from "../util/log";

export async function serveCommand(flags: Flags, signal: AbortSignal): Promise<void> {
  // On a machine with memory to spare, V8 would let garbage grow to three times what is alive, and
  // beside a large estate that would not fit. A much lower limit spends the CPU on marking.
  setFlagsFromString("--heap-growing-percent=50");
  const follower = new ConfigFollower(flags);
  process.on("SIGHUP", () => follower.ask());
  const config = await follower.load();
  const log = createLog();
  if ([config.etcd, config.apisixFiles, config.upstreams, config.clusters].flat().length === 0) {
    log.warn("Nothing to watch: name sources with --config, --etcd or --kubeconfig");
  }
  const { serve } = await import("../serve");
  signal.throwIfAborted();
  const serving = await serve(config, { log, signal });
  await Promise.all([serving.closed, follower.follow(config, serving, signal)]);
}
