import { PodAddresses } from "./pods/pod-addresses";
import { FieldPolicy } from "./fields/field-trackers";
import { every } from "../util/signals";
import { Certificates } from "./certificates/certificates";
import { ofNodes } from "./certificates/holders";
import type { Config } from "../config/config";
import { raiseHealthFindings } from "./raise-health-findings";
import type { Logger } from "../util/log";
import { Observer } from "../probing/observer";
import type { Recorder } from "../recorder/recorder";
import { KeptValues } from "./apisix/kept-values";
import { denyList } from "../probing/deny-list";
import { Prober } from "../probing/prober";
import { runInThread } from "../probing/run-in-thread";
import { ServerWaits } from "./waits/server-waits";
import type { SourceContext } from "./context";
import { Supervisor } from "./supervisor";
import type { Watches } from "./watches";

interface Options {
  recorder: Recorder;
  watches: Watches;
  log: Logger;
  signal: AbortSignal;
  /** Whether another replica carries on when the signal aborts. */
  isShared?: boolean;
}

/** Everything that observes. Nothing is watched or probed until a config is applied. */
export function createSources({ recorder: reporter, watches, log, signal, isShared }: Options) {
  const state = () => reporter.withPending();
  const observer = new Observer(reporter, signal);
  const certificates = new Certificates();
  const onCertificate = ofNodes(certificates);
  const prober = new Prober({
    ...{ reporter, observer, signal, onCertificate },
    remembered: state(),
    startRunner: (pool) => runInThread(pool, { reporter, observer, log, signal }),
  });
  let isDenied = denyList([]);
  const context: SourceContext = {
    reporter,
    state,
    observer,
    prober,
    isDenied: (ip) => isDenied(ip),
    watches,
    podAddresses: new PodAddresses(),
    fieldPolicy: new FieldPolicy(),
    certificates,
    keptValues: new KeptValues(),
    apis: new Map(),
    signal,
  };
  const waits = new ServerWaits(context, isShared);
  const supervisor = new Supervisor(context, (source, err) =>
    log.error({ source, err }, "a source stopped"),
  );
  raiseHealthFindings(context);
  every(1000, signal, () => {
    certificates.report(state(), reporter);
    context.podAddresses.report(state(), reporter);
  });

  return {
    waits,
    sites: prober.sites,
    apply(config: Config) {
      waits.configure(config.clusters);
      prober.configure(config.probes, config.sites);
      context.podAddresses.configure(config.etcd);
      context.fieldPolicy.configure(config.changes);
      isDenied = denyList(config.probes.deny);
      return supervisor.apply(config);
    },
    stopped: () => supervisor.stopped(),
  };
}
