import type { Readable } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
} from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { capitalise, formatNumber, uncapitalise } from "@/lib/util/format";
import { CONTROLLER_MANAGER, controllerId, SCHEDULER } from "../controller/controller";
import { webhookId } from "../webhook/webhook";
import { objectId, type ObjectRow, type UnhealthyObject, UNNAMED } from "./object";
import { whyStale } from "./origin";
import { explain } from "./verdict";

type Named = Pick<UnhealthyObject, "cluster" | "watch" | "kind" | "key">;

export const FROZEN = "the controller manager is down, so this may be frozen";

/** Health that nothing keeps up is not green. A failure keeps its colour. */
export function possiblyFrozen({ tone, label }: Reading): Reading {
  const isFailure = tone === "bad" || tone === "warn";
  return { tone: isFailure ? tone : "stale", label: `${label}, possibly frozen` };
}

export function assessObject(row: ObjectRow, state: Readable): Assessment {
  const standing = standingOf(row);
  const about = { ...standing, name: nameOf(row), context: row.cluster, place: objectPlace(row) };
  if (row.gone) return { ...about, lane: false, faults: [] };
  const { cluster: source, key, owners = [], node = "" } = row;
  const objects = [key, ...owners.map((owner) => owner.key), node]
    .filter((each) => each !== "")
    .map((each) => ({ source, key: each }));
  return { ...about, objects, lane: laneOf(row), faults: [faultOf(row, standing, state)] };
}

function standingOf(row: ObjectRow): Standing {
  const { tone, label, since, staleSince, frozen, gone } = row;
  if (gone) return { reading: { tone: "off", label: "Gone" }, reason: "", since: gone.at };
  if (staleSince !== undefined) {
    const reason = `its watch is not live; last known ${uncapitalise(label)}`;
    return { reading: staleReading, reason, since: staleSince };
  }
  const reading = { tone, label };
  if (!frozen) return { reading, reason: explain(row), since };
  return { reading: possiblyFrozen(reading), reason: `${explain(row)}; ${FROZEN}`, since };
}

function faultOf(row: ObjectRow, standing: Standing, state: Readable): Fault {
  const { id, cluster, kind, key, owners = [], node, more, staleSince } = row;
  const isStale = staleSince !== undefined;
  const [is, are] = predicatesOf(row.label, isStale);
  const fault: Fault = {
    ...standing,
    kind: row.problem,
    subject: id,
    title: `${nameOf(row)} ${is}`,
    several: `${pluralOf(kind)} of ${cluster} ${are}`,
    dependsOn: isStale ? whyStale(row) : causesOf(row),
    redundant: kind === "Node" || kind === "Pod",
    pages: row.pages && !isStale,
    described: true,
  };
  if (more !== undefined) {
    const title = `${formatNumber(more)} more ${fault.several}`;
    return { ...fault, title, several: "watches hold more unhealthy objects than are listed" };
  }

  // Pods that fail together are one problem, unless it is their node that has failed.
  const workload = kind === "Pod" ? owners.at(-1) : undefined;
  const host = state.objects.get(objectId({ cluster, kind: "Node", key: node ?? "" }));
  if (!workload || (host?.problem === "kube_node_not_ready" && !host.gone)) return fault;
  const { kind: ownerKind, key: ownerKey } = workload;
  return {
    ...fault,
    shared: `${objectId({ cluster, ...workload })}/pods`,
    title: `pods of ${nameOf({ cluster, kind: ownerKind, key: ownerKey })} ${are}`,
    several: `workloads of ${cluster} have pods that ${are}`,
    reason: [key, standing.reason].filter(Boolean).join(": "),
  };
}

/** What is said of one object with a label, and of several. */
export function predicatesOf(label: string, isStale = false): [one: string, several: string] {
  const words = uncapitalise(label);
  if (isStale) return [`was ${words} when last seen`, `were ${words} when last seen`];
  return label === "Failed" ? ["has failed", "have failed"] : [`is ${words}`, `are ${words}`];
}

function causesOf({ cluster, owners = [], node, webhook, awaits }: ObjectRow): string[] {
  const controller = awaits === "manager" ? CONTROLLER_MANAGER : SCHEDULER;
  return [
    node && problemId("kube_node_not_ready", objectId({ cluster, kind: "Node", key: node })),
    awaits && problemId("controller_down", controllerId({ cluster, name: controller })),
    awaits && problemId("writes_failing", cluster),
    ...owners.map((owner) => problemId("object_unhealthy", objectId({ cluster, ...owner }))),
    webhook && problemId("webhook_failing", webhookId({ cluster, name: webhook })),
  ].filter((cause) => cause !== undefined);
}

/** "Deployment shop/web of prod". On a card it has no key, and is "a Deployment of prod". */
export function nameOf({ cluster, kind, key }: Named): string {
  const noun = kind === "Node" ? "cluster node" : kind;
  const isUnnamed = key === "" || key.startsWith(UNNAMED);
  return `${isUnnamed ? `${/^[AEIOU]/.test(noun) ? "an" : "a"} ${noun}` : `${noun} ${key}`} of ${cluster}`;
}

function pluralOf(kind: string): string {
  if (kind === "Node") return "cluster nodes";
  return /[^aeiou]y$/.test(kind)
    ? kind.replace(/y$/, "ies")
    : kind + (kind.endsWith("s") ? "es" : "s");
}

export function laneOf({ cluster, kind }: Pick<Named, "cluster" | "kind">) {
  const id = `${pluralOf(kind)} of ${cluster}`;
  return { id, name: capitalise(id) };
}

export function objectPlace({ cluster, watch, key }: Named): Place {
  if (watch === undefined) return { view: "clusters", cluster };
  return { view: "watches", watch, object: key === "" ? undefined : key };
}

function rule(kind: UnhealthyObject["problem"], label: string): AlertRule {
  return {
    kind,
    label,
    severity: "warning",
    ending(id, { objects }) {
      const row = objects.get(id);
      if (!row) return well;
      if (row.gone) {
        return removed(row.gone.how === "deleted" ? "it was deleted" : "it is no longer watched");
      }
      if (row.staleSince !== undefined) return unsure("its watch is not live");
      if (row.problem !== kind) return removed(`it is ${uncapitalise(row.label)} now`);
      return removed(
        row.kind === "Node" ? "it has been taken out of service" : "it no longer pages",
      );
    },
    // A kind begins with a capital, and no namespace does.
    place: (id) => ({ view: "clusters", cluster: /^(.*)\/[A-Z]\w*\//.exec(id)?.[1] ?? id }),
  };
}

export const objectAlerts = [
  rule("kube_node_not_ready", "Cluster node not Ready"),
  rule("kube_node_pressure", "Cluster node under pressure"),
  rule("object_unhealthy", "Object unhealthy"),
];
