import type { FindingTopic } from "@/lib/kinds/finding/finding";
import { gatewayName, type Gateway } from "@/lib/kinds/gateway/gateway";
import { search } from "@/lib/util/search";
import type { Upstream } from "@/lib/core/state";
import type { Card, CardView } from "./card";

type Kind = "nodes" | "watches" | "clusters" | "gateways" | "findings";

const kindsOf: Record<CardView, Kind[]> = {
  overview: ["nodes", "watches", "clusters", "gateways", "findings"],
  upstreams: ["nodes", "findings"],
  watches: ["watches"],
  clusters: ["clusters"],
  timeline: ["nodes", "watches", "clusters"],
};

/** Tests for what a card's words pick. Each looks in the names that the view's own search does. */
export function cardMatcher({ view, q }: Card) {
  const matches = search(q);
  const has = (kind: Kind) => kindsOf[view].includes(kind);
  return {
    has,
    /** Without an address, it asks about the upstream as a whole. */
    node: ({ id, name, routes }: Pick<Upstream, "id" | "name" | "routes">, address?: string) =>
      has("nodes") && matches(id, name, ...routes.map(({ label }) => label), address),
    watch: (id: string, target?: string) => has("watches") && matches(id, target),
    cluster: (name: string, server?: string) => has("clusters") && matches(name, server),
    gateway: (gateway: Pick<Gateway, "source" | "url">) =>
      has("gateways") && matches(gateway.source, gatewayName(gateway)),
    finding: ({ source, object, address }: FindingTopic) =>
      has("findings") && matches(object ?? source, address),
  };
}
export type CardMatcher = ReturnType<typeof cardMatcher>;
