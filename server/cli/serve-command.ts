import type { Flags } from "../config/apply-flags";
import { loadConfig } from "../config/load-config";
import { createLog } from "../log";

export async function serveCommand(flags: Flags, signal: AbortSignal): Promise<void> {
  const config = await loadConfig(flags);
  const log = createLog();
  if (config.etcd.length + config.upstreams.length + config.clusters.length === 0) {
    log.warn("Nothing to watch: name sources with --config, --etcd or --kubeconfig");
  }
  const { serve } = await import("../serve");
  signal.throwIfAborted();
  const { closed } = await serve(config, { log, signal });
  await closed;
}
