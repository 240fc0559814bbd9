import type { EventOf, EventType, StreamEvent } from "./events";
import { describeFinding } from "../kinds/finding/read-finding";
import { formatAge, formatList, formatNumber, plural } from "../util/format";
import { describeGateway } from "../kinds/gateway/read-gateway";
import { nodeKey, type Gap, type ResyncCause } from "../model/model";
import type { Place } from "../model/place";
import { readCluster } from "../kinds/cluster/read-cluster";
import { nodeReadings } from "../kinds/node/read-node";
import { watchReadings } from "../kinds/watch/read-watch";
import type { Tone } from "../model/reading";
import type { State } from "./state";
import { describeStretch, stretchCauses } from "./stretch";
import { describeWait } from "../kinds/wait/read-wait";

/** The events that tell of health, as opposed to the content of a watch. */
export const healthEvents: EventType[] = [
  "run.started",
  "observation.gap",
  "recording.stopped",
  "recording.resumed",
  "probes.stretched",
  "config.reloaded",
  "config.rejected",
  "watch.status",
  "watch.resynced",
  "wait.started",
  "wait.ended",
  "upstream.removed",
  "node.status",
  "node.stale",
  "gateway.status",
  "gateway.verdicts",
  "finding.raised",
  "finding.cleared",
  "cluster.observed",
  "cluster.stale",
  "cluster.removed",
];

export interface Description {
  mark: Tone | "resync" | EventOf<"object.changed">["change"];
  subject: string;
  /** What happened to the subject. */
  happened: string;
  detail?: string;
  place?: Place;
}

export const resyncCauses: Record<ResyncCause, string> = {
  compacted: "Compacted",
  expired: "Expired (410)",
  rewound: "Rewound",
  drift: "Drift",
  restart: "Restart",
  unrecorded: "Not recorded",
  undecodable: "Undecodable event",
  oversized: "Oversized event",
};

const gapCauses: Record<Gap["cause"], string> = {
  restart: "it was not running",
  stall: "its process stalled",
  sleep: "its machine slept",
  resources: "it ran out of resources",
  unrecorded: "the journal could not be written",
};

/** "2 added, 1 deleted". */
export function describeCounts(counts: Record<"added" | "modified" | "deleted", number>): string {
  const parts = (["added", "modified", "deleted"] as const)
    .filter((change) => counts[change] > 0)
    .map((change) => `${formatNumber(counts[change])} ${change}`);
  return parts.join(", ") || "nothing changed";
}

/** An event in words, or nothing if it is only bookkeeping. */
export function describeEvent(
  event: StreamEvent,
  upstreams: State["upstreams"],
): Description | undefined {
  const nameOf = (id: string) => upstreams.get(id)?.name ?? id;
  const node = (of: { upstream: string; address: string }) => ({
    subject: `${nameOf(of.upstream)} ${of.address}`,
    place: { view: "upstreams", node: nodeKey(of) } as const,
  });
  const cluster = (name: string) => ({
    subject: name,
    place: { view: "clusters", cluster: name } as const,
  });

  switch (event.type) {
    case "run.started":
      return { mark: "off", subject: "Watchglass", happened: "started" };
    case "observation.gap": {
      const length = formatAge(Date.parse(event.to) - Date.parse(event.from));
      const detail = event.detail ?? gapCauses[event.cause];
      return { mark: "stale", subject: "Watchglass", happened: `missed ${length}`, detail };
    }
    case "recording.stopped":
      return { mark: "bad", subject: "Recording", happened: "stopped", detail: event.error };
    case "recording.resumed":
      return { mark: "ok", subject: "Recording", happened: "resumed" };
    case "probes.stretched": {
      const { stretch, again } = event;
      if (!stretch) return { mark: "ok", subject: "Probes", happened: "are on time again" };
      if (again) return undefined;
      const happened = `are slowed: ${stretchCauses[stretch.cause]}`;
      return { mark: "warn", subject: "Probes", happened, detail: describeStretch(stretch) };
    }
    case "config.reloaded":
      return {
        mark: "modified",
        subject: "Config",
        happened: "was reloaded",
        detail: describeReload(event),
      };
    case "config.rejected":
      return {
        mark: "warn",
        subject: "Config",
        happened: "was rejected",
        detail: event.problems.join("; "),
      };

    case "watch.status": {
      if (event.from === event.to) return undefined;
      const { tone, label } = watchReadings[event.to];
      return {
        mark: tone,
        subject: event.watch,
        happened: event.to === "failed" ? "failed" : `is ${label.toLowerCase()}`,
        detail: event.error,
        place: { view: "watches", watch: event.watch },
      };
    }
    case "watch.resynced":
      return {
        mark: "resync",
        subject: event.watch,
        happened: "resynced",
        detail: `${resyncCauses[event.cause]}, ${event.from} → ${event.to}: ${describeCounts(event)}`,
        place: { view: "watches", watch: event.watch, tab: "resyncs", resync: String(event.seq) },
      };
    case "object.changed":
    case "objects.digest":
      return describeObjects(event);
    case "wait.started":
    case "wait.ended":
      return describeWait(event);

    case "upstream.removed":
      return { mark: "deleted", subject: nameOf(event.upstream), happened: "was removed" };
    case "node.status": {
      const { tone, label } =
        nodeReadings[event.warning && event.to === "healthy" ? "warning" : event.to];
      const happened = `${event.warning && event.to === "healthy" ? "gives an" : "is"} ${label.toLowerCase()}`;
      return { ...node(event), mark: tone, happened, detail: event.reason };
    }
    case "node.stale":
      return { ...node(event), mark: "stale", happened: "went stale" };
    case "gateway.status":
    case "gateway.verdicts":
      return describeGateway(event);
    case "finding.raised":
    case "finding.cleared":
      return describeFinding(event, upstreams);

    case "cluster.observed": {
      const { tone, label } = readCluster(event);
      if (event.previous && readCluster(event.previous).label === label) return undefined;
      const happened = `is ${label.toLowerCase()}`;
      return { ...cluster(event.cluster), mark: tone, happened, detail: event.reason };
    }
    case "cluster.stale":
      return { ...cluster(event.cluster), mark: "stale", happened: "went stale" };
    case "cluster.removed":
      return { mark: "deleted", subject: event.cluster, happened: "was removed" };

    default:
      return undefined;
  }
}

function describeReload(event: EventOf<"config.reloaded">): string {
  const parts = (["added", "changed", "removed"] as const)
    .filter((change) => event[change].length > 0)
    .map((change) => `${change} ${formatList(event[change])}`);
  return parts.join("; ") || "no source changed";
}

function describeObjects(
  event: Extract<StreamEvent, { type: "object.changed" | "objects.digest" }>,
): Description {
  const { watch, key, change, revision, inferred } = event;
  const source = inferred ? `${watch}, found by a resync` : `${watch}, revision ${revision}`;
  if (event.type === "objects.digest" && event.added + event.modified + event.deleted > 1) {
    return {
      mark: "modified",
      subject: plural(event.added + event.modified + event.deleted, "change"),
      happened: `(${describeCounts(event)})`,
      detail: source,
      place: { view: "watches", watch, tab: "changes" },
    };
  }
  const place = { view: "watches", watch, object: key } as const;
  return { mark: change, subject: key, happened: `was ${change}`, detail: source, place };
}
