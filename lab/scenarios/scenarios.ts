import { falseOffline } from "./false-offline/false-offline";
import { forgottenNode } from "./forgotten-node/forgotten-node";
import { fullEtcd } from "./full-etcd/full-etcd";
import type { Scenario } from "./scenario";
import { silentWatch } from "./silent-watch/silent-watch";
import { staleGateway } from "./stale-gateway/stale-gateway";

export const scenarios: Scenario[] = [
  forgottenNode,
  silentWatch,
  falseOffline,
  fullEtcd,
  staleGateway,
];
