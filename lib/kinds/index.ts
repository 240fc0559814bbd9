import { apiServerKind } from "./api-server/kind";
import { certificateKind } from "./certificate/kind";
import { clusterKind } from "./cluster/kind";
import { controllerKind } from "./controller/kind";
import { etcdMemberKind } from "./etcd-member/kind";
import { etcdKind } from "./etcd/kind";
import { findingKind } from "./finding/kind";
import { gatewayKind } from "./gateway/kind";
import { maintenanceKind } from "./maintenance/kind";
import { nodeKind } from "./node/kind";
import { objectKind } from "./object/kind";
import { siteKind } from "./site/kind";
import { upstreamKind } from "./upstream/kind";
import { waitKind } from "./wait/kind";
import { warningKind } from "./warning/kind";
import { watchKind } from "./watch/kind";
import { webhookKind } from "./webhook/kind";

/**
 * Every kind of observed thing, by the name of its table in the state. A kind comes after those that
 * its rows take anything from.
 */
export const kinds = {
  watches: watchKind,
  clusters: clusterKind,
  apiServers: apiServerKind,
  controllers: controllerKind,
  objects: objectKind,
  webhooks: webhookKind,
  warnings: warningKind,
  etcds: etcdKind,
  etcdMembers: etcdMemberKind,
  gateways: gatewayKind,
  sites: siteKind,
  upstreams: upstreamKind,
  nodes: nodeKind,
  findings: findingKind,
  certificates: certificateKind,
  maintenance: maintenanceKind,
  waits: waitKind,
};
