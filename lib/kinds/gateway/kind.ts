import type { EventOf } from "@/lib/core/events";
import { compareTones } from "@/lib/model/assessment";
import { redactError, type CardScope } from "@/lib/model/card";
import type { Gauge, Kind } from "@/lib/model/kind";
import { allFindings } from "@/lib/model/place";
import { plural } from "@/lib/util/format";
import { nodePlace } from "../node/assess";
import { isDoubted, nodeKey } from "../node/node";
import { assessGateway, gatewayReadings, verdictReadings } from "./assess";
import { readSync, staleConfigAlert, type ConfigSync } from "./config-sync";
import { gatewayEvents, gatewayName, gatewayRow, type Gateway } from "./gateway";

export const gatewayKind: Kind<Gateway, typeof gatewayEvents> = {
  nouns: ["gateway", "gateways"],
  counted: true,
  row: gatewayRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ source }) => ({ source }),
  events: gatewayEvents,
  apply: {
    "gateway.status": ({ gateway: id, source, url, to: status, error, at }, { gateways }) => {
      const before = gateways.get(id);
      const since = before?.status === status ? before.since : at;
      gateways.set(id, { ...before, id, source, url, status, since, error, verdicts: {} });
    },
    "gateway.verdicts": (event, { gateways }) =>
      gateways.note(event.gateway, (gateway) => ({ verdicts: changed(gateway, event) })),
    "gateway.version": ({ gateway, version }, { gateways }) =>
      gateways.note(gateway, () => ({ version })),
    "gateway.config": ({ seq, at, type, gateway, ...sync }, { gateways }) =>
      gateways.update(gateway, ({ config }) => {
        const isSame = config && readSync(config).reading.label === readSync(sync).reading.label;
        return { config: { ...sync, since: isSame ? config.since : at } };
      }),
    "gateway.discovered": ({ upstream, addresses }, { nodes }) => {
      for (const key of addresses.map((address) => nodeKey({ upstream, address }))) {
        const node = nodes.get(key);
        if (node && isDoubted(node)) nodes.set(key, { ...node, listed: "since_failing" });
      }
    },
    "gateway.removed": ({ gateway }, { gateways }) => gateways.delete(gateway),
  },
  elapse: undefined,
  // Its source asks it afresh.
  unobserved: () => undefined,
  assess: assessGateway,
  lanes: { kind: "gateways", title: "Gateways" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "gateway.status": ({ gateway, from, to, error: detail }) => {
      if (from === undefined || from === to) return undefined;
      const { tone: mark, label } = gatewayReadings[to];
      return {
        ...about(gateway),
        mark,
        happened: `is ${label.toLowerCase()}`,
        detail,
        place: allFindings,
      };
    },
    "gateway.verdicts": (event) => {
      // The first verdicts after a start or an outage are no change of mind.
      const changes = event.changes
        .filter(({ from, to }) => from !== undefined && from !== to)
        .map((change) => ({ ...change, ...verdictReadings[change.to] }))
        .sort((a, b) => compareTones(a.tone, b.tone));
      const [worst] = changes;
      if (!worst) return undefined;
      const others = changes.length > 1 ? `, and ${plural(changes.length - 1, "more change")}` : "";
      return {
        ...about(event.gateway),
        mark: worst.tone,
        happened: `says of ${worst.address}: ${worst.label.toLowerCase()}`,
        detail: worst.upstream + others,
        place: nodePlace(nodeKey(worst)),
      };
    },
  },
  alerts: [staleConfigAlert],
  gauges: [
    gauge(
      "gateway_reachable",
      "1 while a gateway's Control API answers. Absent while that is not known.",
      ({ status }) => (status === "unknown" ? undefined : status === "reachable"),
    ),
    gauge(
      "gateway_config_stale",
      "1 while a gateway's config has been behind for its staleAfter. Absent while that is not known.",
      ({ config }) =>
        config?.lacks || config?.status === "current" ? config.status === "stale" : undefined,
    ),
    gauge(
      "gateway_config_revision",
      "The newest etcd revision among the objects that a gateway holds.",
      ({ config }) => config?.revision,
    ),
    gauge(
      "gateway_config_etcd_revision",
      "The revision that a gateway would be at if it were in sync.",
      ({ config }) => config?.etcdRevision,
    ),
  ],
  cards: ["overview"],
  isOnCard: picksGateway,
  forCard: (gateway) => ({
    ...gateway,
    error: redactError(gateway.error),
    version: undefined,
    verdicts: {},
    config: gateway.config && redactSync(gateway.config),
  }),
};

export function picksGateway(gateway: Pick<Gateway, "source" | "url">, card: CardScope): boolean {
  return card.picks(gatewayKind.cards, gateway.source, gatewayName(gateway));
}

/** The keys that it lacks are names of routes, upstreams and consumers. */
function redactSync<Sync extends ConfigSync>(sync: Sync): Sync {
  const lacks = sync.lacks && { ...sync.lacks, changes: [] };
  const keys = { passedOver: undefined, unconfirmed: undefined };
  const revisions = { revision: undefined, etcdRevision: undefined };
  return { ...sync, ...keys, ...revisions, error: redactError(sync.error), lacks };
}

function gauge(
  name: string,
  help: string,
  valueOf: (gateway: Gateway) => boolean | string | undefined,
): Gauge<Gateway> {
  return {
    name,
    help,
    read(gateway) {
      const value = valueOf(gateway);
      const labels = { source: gateway.source, gateway: gatewayName(gateway) };
      return value === undefined ? [] : [[labels, Number(value)]];
    },
  };
}

function about(id: string) {
  return { subject: `Gateway ${gatewayName({ url: id })}`, lane: id };
}

function changed(
  { verdicts }: Gateway,
  { changes, gone, at }: EventOf<"gateway.verdicts">,
): Gateway["verdicts"] {
  const next = new Map(Object.entries(verdicts));
  for (const key of gone) next.delete(key);
  for (const { to: status, counters, cause, ...node } of changes) {
    const before = next.get(nodeKey(node));
    next.set(nodeKey(node), {
      status,
      counters,
      cause,
      since: before?.status === status ? before.since : at,
    });
  }
  return Object.fromEntries(next);
}
