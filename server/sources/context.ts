import type { Observer } from "../observer/observer";
import type { Reporter } from "../recorder/reporter";
import type { Prober } from "../upstreams/prober";
import type { Watches } from "./watches";

/** What every source is started with. Aborting the signal stops that source alone. */
export interface SourceContext {
  reporter: Reporter;
  observer: Observer;
  prober: Prober;
  watches: Watches;
  signal: AbortSignal;
}
