import { planUpstream, type UpstreamPlan } from "./plan-upstream";
import type { StaticUpstream } from "./upstream-schema";

/** The upstreams of the config file, as `Prober.reconcile` takes them. */
export function staticUpstreams(config: readonly StaticUpstream[]): UpstreamPlan[] {
  return config.map((upstream) =>
    planUpstream(`static/${upstream.id}`, upstream, { probe: true, routes: [], notes: [] }),
  );
}
