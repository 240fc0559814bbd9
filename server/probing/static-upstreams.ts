import type { Definition } from "./plan-upstream";
import type { StaticUpstream } from "../config/upstream-schema";

/** The upstreams of the config file, as `Prober.reconcile` takes them. */
export function staticUpstreams(config: readonly StaticUpstream[]): Definition[] {
  return config.map((upstream) => ({ id: `static/${upstream.id}`, upstream, routes: [] }));
}
