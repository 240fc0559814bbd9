import { compareNames } from "../util/format";
import { isoTime } from "../model/model";
import type { Place } from "../model/place";
import { alertKinds, type Alert, type AlertKind } from "./alert";

const AROUND_MS = 5 * 60_000;

export const kindLabels: Record<AlertKind, string> = {
  recording_stopped: "Recording stopped",
  cluster_not_ready: "Cluster not Ready",
  upstream_down: "No healthy node",
  gateway_disagreement: "Gateway disagreement",
  watch_down: "Watch down",
  resync_storm: "Resync storm",
  node_down: "Node down",
};

/** One dead node or a busy watch is what redundancy is for. The rest fails requests, or blinds us. */
export function severityOf(kind: AlertKind): "critical" | "warning" {
  return kind === "node_down" || kind === "resync_storm" ? "warning" : "critical";
}

export function gravestFirst(a: Alert, b: Alert): number {
  return (
    alertKinds.indexOf(a.kind) - alertKinds.indexOf(b.kind) || compareNames(a.subject, b.subject)
  );
}

export function subjectPlace({ kind, subject }: Alert): Place {
  switch (kind) {
    case "recording_stopped":
      return { view: "overview" };
    case "cluster_not_ready":
      return { view: "clusters", cluster: subject };
    case "upstream_down":
      return { view: "upstreams", q: subject };
    case "node_down":
    case "gateway_disagreement":
      return { view: "upstreams", node: subject };
    case "watch_down":
    case "resync_storm":
      return { view: "watches", watch: subject };
  }
}

/** The timeline, with its cursor on the moment at which the alert began, or else ended. */
export function momentPlace({ since, ended }: Alert): Place {
  const at = ended?.at ?? since;
  const time = Date.parse(at);
  return { view: "timeline", at, from: isoTime(time - AROUND_MS), to: isoTime(time + AROUND_MS) };
}
