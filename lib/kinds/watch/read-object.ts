import { z } from "zod";
import type { Readable } from "@/lib/core/state";
import type { Reading } from "@/lib/model/assessment";
import type { Summary } from "@/lib/model/fields";
import { formatNumber, plural } from "@/lib/util/format";
import { FROZEN, possiblyFrozen } from "../object/assess";
import { isManaged, judgeObject } from "../object/judge";
import { objectId } from "../object/object";
import { isHeard } from "../object/origin";
import { explain, readVerdict } from "../object/verdict";
import { conditionsOf, kubeSummary, type Condition, type KubeSummary } from "./kube-summary";

export interface ObjectHealth {
  reading: Reading;
  reason?: string;
  /** The type of the condition that states a failure. */
  condition?: string;
}

/**
 * An object's health, if it is a Kubernetes one. Its row, where it has one, knows what a summary
 * cannot: that its grace period is over, or that it is only between two crashes.
 */
export function healthOfObject(
  { key, summary }: { key: string; summary?: Summary },
  watch: string,
  state: Readable,
): ObjectHealth | undefined {
  const { cluster } = state.watches.get(watch) ?? {};
  const object = kubeSummary.safeParse(summary).data;
  if (cluster === undefined || !object) return undefined;
  const verdict = judgeObject(object);
  const row = state.objects.get(objectId({ cluster, kind: object.kind, key }));
  const { reading, reason } =
    row && !row.gone && row.staleSince === undefined
      ? { reading: { tone: row.tone, label: row.label }, reason: explain(row) }
      : readVerdict(verdict);

  if (!isHeard({ cluster, watch }, state)) {
    return {
      reading: { ...reading, tone: "stale" },
      reason: "as last known: its watch is not live",
    };
  }
  const condition = verdict.is === "failing" ? verdict.trouble.condition : undefined;
  if (!isManaged(object) || state.clusters.get(cluster)?.frozenSince === undefined) {
    return { reading, reason, condition };
  }
  const both = [reason, FROZEN].filter(Boolean).join("; ");
  return { reading: possiblyFrozen(reading), reason: both, condition };
}

export function conditionsIn(summary: Summary = {}): Condition[] {
  return conditionsOf(summary.conditions);
}

const text = z.string().optional().catch(undefined);
const apisixValue = z.object({ name: text, uri: text });

/** What a list shows of a Kubernetes object or an APISIX value, in a few words each. */
export function factsOf(summary: Summary = {}): string[] {
  const object = kubeSummary.safeParse(summary).data;
  const { name, uri } = apisixValue.parse(summary);
  const facts = object ? kubeFacts(object) : [name, uri];
  return facts.filter((fact): fact is string => typeof fact === "string" && fact !== "");
}

function kubeFacts(object: KubeSummary): (string | false | undefined)[] {
  const { replicas, containers = [], node, taints, endpointCounts, lease, event } = object;
  const restarts = containers.reduce((sum, container) => sum + container.restarts, 0);
  const lastEnd = containers.find(({ lastTermination }) => lastTermination)?.lastTermination;
  const about = event && [event.object.kind, event.object.name].filter(Boolean).join(" ");
  return [
    object.printableStatus ?? object.phase,
    object.sync,
    replicas && `${replicas.ready}/${replicas.desired} ready`,
    node && `on ${node}`,
    restarts > 0 && plural(restarts, "restart"),
    lastEnd?.reason && `last ended: ${lastEnd.reason}`,
    taints?.map(({ key, effect }) => [key, effect].filter(Boolean).join(":")).join(", "),
    endpointCounts && `${endpointCounts.ready}/${endpointCounts.total} endpoints ready`,
    lease && (lease.holder ? `held by ${lease.holder}` : "not held"),
    event?.reason,
    about,
    event && event.count > 1 && `${formatNumber(event.count)} times`,
    event?.message,
  ];
}
