import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
} from "@/lib/model/assessment";
import { formatDuration } from "@/lib/util/format";
import { clusterTrouble, whyUnheard } from "../cluster/built-in";
import { clusterPlace } from "../cluster/cluster";
import {
  CONTROLLER_MANAGER,
  KARMADA_AGENT,
  KARMADA_MANAGER,
  SCHEDULER,
  type Controller,
  type ControllerObservation,
  type ControllerStatus,
} from "./controller";

const controllerReadings: Record<ControllerStatus, Reading> = {
  renewing: { tone: "ok", label: "Running" },
  released: { tone: "busy", label: "Handing over" },
  lapsed: { tone: "bad", label: "Down" },
  unconfirmed: { tone: "unknown", label: "Unknown" },
  stale: staleReading,
  absent: { tone: "off", label: "Not checked" },
};

/** What stops with each. */
const EFFECTS = new Map([
  [CONTROLLER_MANAGER, "the states of cluster nodes and workloads may be frozen"],
  [SCHEDULER, "new pods stay Pending"],
  [KARMADA_MANAGER, "Karmada's verdicts on its members may be frozen"],
  [KARMADA_AGENT, "the member, or its link to the hub, is down"],
]);

export function controllerReason({ name, status, holder, leaseMs }: ControllerObservation): string {
  switch (status) {
    case "renewing":
      return `its Lease is being renewed${holder ? ` by ${holder}` : ""}`;
    case "released":
      return "its leader has released the Lease, and no other has taken it yet";
    case "lapsed": {
      const lease = leaseMs === undefined ? "Lease" : `Lease of ${formatDuration(leaseMs)}`;
      const effect = EFFECTS.get(name);
      return `nobody is renewing its ${lease}${effect ? `, so ${effect}` : ""}`;
    }
    case "unconfirmed":
      return "its Lease has not been seen renewed yet";
    case "stale":
      return "its Lease cannot be read just now";
    case "absent":
      return "it has no Lease";
  }
}

export function assessController(controller: Controller): Assessment {
  const { id, cluster, name, status, silentSince } = controller;
  const standing = {
    reading: controllerReadings[status],
    reason: controllerReason(controller),
    since: silentSince ?? controller.since,
  };
  const about = { ...standing, name: id, context: cluster, place: clusterPlace(cluster) };
  if (status !== "absent") return { ...about, faults: faultOf(controller, standing) };
  const unchecked = {
    what: `${name} of ${cluster}`,
    why: "There is no Lease for it: it runs without leader election, out of sight, or not at all.",
    fix: "If it is yours to run, give it --leader-elect=true.",
  };
  return { ...about, lane: false, faults: [], unchecked: [unchecked] };
}

function faultOf({ id, cluster, hub = cluster, name, status }: Controller, standing: Standing) {
  const fault = (kind: string, is: string, dependsOn: string[]): Fault[] => {
    const words = { title: `the ${name} of ${cluster} is ${is}`, several: `controllers are ${is}` };
    return [{ ...standing, ...words, kind, subject: id, dependsOn, described: true }];
  };
  if (status === "stale") return fault("controller_stale", "stale", whyUnheard(hub));
  if (status === "unconfirmed")
    return fault("controller_unknown", "not known yet", whyUnheard(hub));
  if (status !== "lapsed") return [];
  return fault("controller_down", "down", [
    problemId("writes_failing", hub),
    ...clusterTrouble(hub),
  ]);
}

export const controllerAlerts: AlertRule[] = [
  {
    kind: "controller_down",
    label: "Controller down",
    severity: "critical",
    excuse(id, { controllers, clusters }) {
      const { cluster = "", hub = cluster } = controllers.get(id) ?? {};
      if (clusters.get(hub)?.writes?.status === "failing") return `writes to ${hub} are failing`;
      return clusters.get(hub)?.ready === "False" ? `cluster ${hub} is not ready` : undefined;
    },
    ending(id, { controllers }) {
      const controller = controllers.get(id);
      if (!controller || controller.status === "absent") return removed("it is no longer checked");
      return controller.status === "renewing" ? well : unsure(controllerReason(controller));
    },
    place: (id) => clusterPlace(id.replace(/\/[^/]*$/, "")),
  },
];
