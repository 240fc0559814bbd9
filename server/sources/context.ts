import type { PodAddresses } from "./pods/pod-addresses";
import type { FieldPolicy } from "./fields/field-trackers";
import type { Certificates } from "./certificates/certificates";
import type { Config } from "../config/config";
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
  podAddresses: PodAddresses;
  fieldPolicy: FieldPolicy;
  certificates: Certificates;
  keptValues: KeptValues;
  /** The running clusters' clients, by name. A cluster enters its own and takes it out again. */
  apis: Map<string, KubeApi>;
  signal: AbortSignal;
}

/** One thing that the config asks to be run. It is started again when its `config` changes. */
export interface WantedSource {
  /** As a reload names it: `etcd gw`. */
  name: string;
  /** It comes with another source, so a reload does not name it. */
  isImplied?: boolean;
  config: object;
  run: (context: SourceContext) => Promise<void>;
}

/** One kind of source, as the supervisor sees it. */
export interface SourceKind {
  wanted(config: Config): WantedSource[];
  /**
   * Removes the rows that nothing stands behind, whether this run or an earlier one left them. It is
   * called once the outdated sources have stopped, and before the new ones start.
   */
  sweep(config: Config, context: SourceContext, isRunning: (name: string) => boolean): void;
}
