import { z } from "zod";
import { SEE_FULL_VIEW } from "@/lib/model/card";
import { event, time } from "@/lib/model/fields";

const kindOfFinding = z.enum([
  "invalid_value",
  "dangling_reference",
  "unknown_check_key",
  "missing_check_block",
  "unlisted_status",
  "all_nodes_down",
  "no_node_reachable",
  "probes_slowed",
  "dead_node_in_use",
  "forgotten_state",
  "no_nodes",
  "source_empty",
  "dead_node_unchecked",
  "gateway_flapping",
]);
export type FindingKind = z.infer<typeof kindOfFinding>;

const findingTopic = z.strictObject({
  kind: kindOfFinding,
  /** The etcd source that it came from, if any. */
  source: z.string().optional(),
  /** The upstream, route, service or plugin config that it is about, as in `gw/routes/7`. */
  object: z.string().optional(),
  /** The etcd key that holds that object. */
  key: z.string().optional(),
  /** Set when it is about one node of an upstream. */
  address: z.string().optional(),
});
export type FindingTopic = z.infer<typeof findingTopic>;

const findingSpec = findingTopic.extend({
  /** Stays the same for as long as it is the same problem. */
  id: z.string(),
  /** What is wrong and what follows from it, in sentences. */
  message: z.string(),
});
export type FindingSpec = z.infer<typeof findingSpec>;

/** Something wrong that no single status shows. */
export const findingRow = findingSpec.extend({
  since: time,
  /** It is about an upstream that no enabled route uses. */
  unused: z.boolean().optional(),
});
export type Finding = z.infer<typeof findingRow>;

export const findingEvents = [
  /** Sent `again` when its reason changes. */
  event("finding.raised", { ...findingSpec.shape, again: z.boolean() }),
  /** `was` is absent when the finding only went with its source. */
  event("finding.cleared", { id: z.string(), was: findingTopic.optional() }),
] as const;

/** Its message may name gateways, routes and other upstreams. */
export function redactFinding({ id, kind, source, object, address }: FindingSpec): FindingSpec {
  const topic = object === undefined ? { source } : { object, address };
  return { id, kind, ...topic, message: SEE_FULL_VIEW };
}
