import { setFlagsFromString } from "node:v8";
import type { Flags } from "./apply-flags";
import { ConfigFollower } from "./config-follower";
import { createLog } from "../util/log";

export async function serveCommand(flags: Flags, signal: AbortSignal): Promise<void> {
  // Some of each probe outlives two scavenges, and so dies in the old generation. On a machine with
  // memory to spare, V8 would let that garbage grow to three times what is alive. A much lower
  // limit than this one spends the CPU on marking.
  setFlagsFromString("--heap-growing-percent=150");
  const follower = new ConfigFollower(flags);
  process.on("SIGHUP", () => follower.ask());
  const config = await follower.load();
  // A cluster's objects can be most of the heap, and that much garbage beside them would not fit.
  if (config.clusters.some(({ watch }) => watch.length > 0)) {
    setFlagsFromString("--heap-growing-percent=80");
  }
  const log = createLog();
  if ([config.etcd, config.apisixFiles, config.upstreams, config.clusters].flat().length === 0) {
    log.warn("Nothing to watch: name sources with --config, --etcd or --kubeconfig");
  }
  const { serve } = await import("../serve");
  signal.throwIfAborted();
  const serving = await serve(config, { log, signal });
  await Promise.all([serving.closed, follower.follow(config, serving, signal)]);
}
