import type { State } from "@/lib/core/state";
import type { KubeApi } from "./kubernetes/api";
import type { Observer } from "../probing/observer";
import type { Reporter } from "../recorder/reporter";
import type { KeptValues } from "./apisix/kept-values";
import type { Prober } from "../probing/prober";
import type { Watches } from "./watches";

/** What every source is started with. Aborting the signal stops that source alone. */
export interface SourceContext {
  reporter: Reporter;
  /** What has been reported so far, by this run and by those before it. */
  state: () => State;
  observer: Observer;
  prober: Prober;
  /** Whether an address is in `probes.deny`, as it stands now. */
  isDenied: (ip: string) => boolean;
  watches: Watches;
  keptValues: KeptValues;
  /** The running clusters' clients, by name. A cluster enters its own and takes it out again. */
  apis: Map<string, KubeApi>;
  signal: AbortSignal;
}
