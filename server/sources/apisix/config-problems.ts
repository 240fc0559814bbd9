import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { formatList } from "@/lib/util/format";
import { splitEntries, type ApisixObject, type Location } from "./apisix-object";

export interface StoredValue extends Location {
  /** The last valid value, which the gateway goes on using. With none, one that it refuses. */
  object?: ApisixObject;
  /** The sentences about that value's unknown check keys. */
  unknownKeys: string[];
  /** Set while the stored value is invalid. */
  fault?: { reason: string; definesUpstream: boolean; fallback: keyof typeof consequences };
}

const consequences = {
  last: "The last valid value is still in use.",
  none: "No valid value has been seen, though a gateway may still hold one.",
  itself:
    "No valid value has been seen, so its nodes are shown as written, though a gateway serves older ones or none.",
  dropped: "A standalone gateway leaves it out.",
};

/** One value may have any number of faults, and a finding is read by a person. */
const MOST_SENTENCES = 5;

/** What is wrong with one key of an APISIX store. It quotes ids and check keys, and nothing else. */
export function configProblems(
  { path, object, unknownKeys, fault }: StoredValue,
  exists: (path: string) => boolean,
): Pick<FindingSpec, "kind" | "message">[] {
  const dangling = referencesOf(path, object)
    .filter(({ target }) => !exists(target))
    .map(({ field, target }) => `${field} names ${target}, which does not exist.`);
  const sentences = [
    [
      "invalid_value",
      fault ? [`The value is invalid: ${fault.reason}. ${consequences[fault.fallback]}`] : [],
    ],
    ["dangling_reference", [...new Set(dangling)]],
    ["unknown_check_key", unknownKeys],
    ["missing_check_block", missingBlocks(object)],
  ] as const;
  return sentences
    .filter(([, found]) => found.length > 0)
    .map(([kind, found]) => ({ kind, message: paragraph(found) }));
}

/** The paths that an object names by id, and the field that names each. */
export function referencesOf(path: string, object: ApisixObject | undefined) {
  const named = (field: string, kind: Location["kind"], id: string | undefined) =>
    id === undefined ? [] : [{ field, target: `${kind}/${id}` }];
  return [
    ...named("upstream_id", "upstreams", object?.upstream_id),
    ...named("service_id", "services", object?.service_id),
    ...named("plugin_config_id", "plugin_configs", object?.plugin_config_id),
    ...splitEntries(path, object).flatMap(({ upstream_id }) =>
      named("upstream_id in traffic-split", "upstreams", upstream_id),
    ),
  ];
}

function missingBlocks(object: ApisixObject | undefined): string[] {
  const active = object?.upstream?.checks?.active;
  const missing = (["healthy", "unhealthy"] as const).filter((block) => active && !active[block]);
  if (missing.length === 0) return [];
  const blocks = formatList(missing.map((block) => `no ${block} block`));
  const nodes = missing.length > 1 ? "any node" : `${missing.join()} nodes`;
  return [
    `checks.active has ${blocks}, so the gateway does not probe ${nodes}. Watchglass takes the interval as 1 s.`,
  ];
}

function paragraph(sentences: readonly string[]): string {
  const rest = sentences.length - MOST_SENTENCES;
  return [...sentences.slice(0, MOST_SENTENCES), ...(rest > 0 ? [`And ${rest} more.`] : [])].join(
    " ",
  );
}
