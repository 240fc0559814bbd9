import type { EventOf } from "@/lib/core/events";
import type { Draft } from "@/lib/core/state";
import { well } from "@/lib/model/alert-rule";
import { problemId, type Assessment, type Fault } from "@/lib/model/assessment";
import { labelSamples, type Description, type Judged } from "@/lib/model/kind";
import { formatAge, formatList } from "@/lib/util/format";
import { describeAlertEvent } from "./alert-history";
import { describeSlowdown, runEvents, slowdownCauses, type Gap, type ServerRun } from "./run";

const MAX_GAPS = 50;

const gapCauses: Record<Gap["cause"], string> = {
  restart: "it was not running",
  stall: "its process stalled",
  sleep: "its machine slept",
  resources: "it ran out of resources",
  crash: "one of its threads died",
  unrecorded: "the journal could not be written",
};

const nothing = () => undefined;

function amend(draft: Draft, change: Partial<ServerRun>): void {
  draft.run = { ...draft.run, ...change };
}

/** Watchglass itself. It has one row, which is in no table. */
export const runKind: Judged<ServerRun, typeof runEvents> = {
  events: runEvents,
  apply: {
    "run.started": ({ run: id, at: startedAt, demo, incident, replica }, draft) => {
      draft.run = { id, startedAt, demo, incident, replica };
    },
    heartbeat: nothing,
    "observation.gap": ({ from, to, cause, detail }, draft) => {
      const others = draft.gaps.filter((gap) => gap.from !== from || gap.cause !== cause);
      draft.gaps = [...others, { from, to, cause, detail }].slice(-MAX_GAPS);
    },
    "recording.stopped": ({ at, error }, draft) =>
      amend(draft, { recordingStopped: { at, error } }),
    "recording.resumed": (_, draft) => amend(draft, { recordingStopped: undefined }),
    "history.setAside": ({ at, file }, draft) => amend(draft, { setAside: { at, file } }),
    "clock.lead": ({ leadMs }, draft) => amend(draft, { clockLeadMs: leadMs }),
    "probes.stretched": ({ at, stretch }, draft) =>
      amend(draft, { stretch, stretchedSince: stretch && (draft.run.stretchedSince ?? at) }),
    "notes.changed": nothing,
    "incidents.changed": nothing,
    "alerts.changed": nothing,
    "alert.fired": nothing,
    "alert.sent": nothing,
    "alert.silenced": nothing,
    "alert.resolved": nothing,
    "config.owners": ({ sources, clusters, runbooks }, draft) =>
      amend(draft, { owners: { sources, clusters, runbooks } }),
    "config.reloaded": (_, draft) => amend(draft, { configRejected: undefined }),
    "config.rejected": ({ at, problems }, draft) =>
      amend(draft, { configRejected: { at, problems } }),
  },
  describe: {
    "run.started": () => ({ mark: "off", subject: "Watchglass", happened: "started" }),
    "observation.gap": describeGap,
    "alert.fired": describeAlertEvent,
    "alert.sent": describeAlertEvent,
    "alert.silenced": describeAlertEvent,
    "alert.resolved": describeAlertEvent,
    "recording.stopped": ({ error: detail }) => ({
      mark: "bad",
      subject: "Recording",
      happened: "stopped",
      detail,
    }),
    "recording.resumed": () => ({ mark: "ok", subject: "Recording", happened: "resumed" }),
    "probes.stretched": ({ stretch, again }) => {
      if (!stretch) return { mark: "ok", subject: "Probes", happened: "are on time again" };
      if (again) return undefined;
      const happened = `are slowed: ${slowdownCauses[stretch.cause]}`;
      return { mark: "warn", subject: "Probes", happened, detail: describeSlowdown(stretch) };
    },
    "config.reloaded": (event) => ({
      mark: "modified",
      subject: "Config",
      happened: "was reloaded",
      detail: describeReload(event),
    }),
    "config.rejected": ({ problems }) => ({
      mark: "warn",
      subject: "Config",
      happened: "was rejected",
      detail: problems.join("; "),
    }),
  },
  assess: assessRun,
  alerts: [
    {
      kind: "recording_stopped",
      label: "Recording stopped",
      severity: "critical",
      ending: () => well,
      place: () => ({ view: "overview" }),
    },
  ],
  gauges: [
    {
      name: "source_label_info",
      help: "1 for each label that the config gives a source.",
      read: ({ owners }) =>
        Object.entries(owners?.sources ?? {}).flatMap(([source, { labels }]) =>
          labelSamples({ source }, labels),
        ),
    },
    {
      name: "cluster_label_info",
      help: "1 for each label that the config gives a cluster.",
      read: ({ owners }) =>
        Object.entries(owners?.clusters ?? {}).flatMap(([cluster, { labels }]) =>
          labelSamples({ cluster }, labels),
        ),
    },
    {
      name: "probe_stretch_ratio",
      help: "Node probes asked for, over those made. It is 1 while intervals are kept.",
      read: ({ stretch }) => [[{}, stretch ? stretch.asked / stretch.made : 1]],
    },
    {
      name: "recording",
      help: "1 while events are being recorded.",
      read: ({ recordingStopped }) => [[{}, Number(!recordingStopped)]],
    },
    {
      name: "config_valid",
      help: "0 while the config file is refused, and an older one runs.",
      read: ({ configRejected }) => [[{}, Number(!configRejected)]],
    },
  ],
};

function assessRun(run: ServerRun): Assessment {
  const { recordingStopped, configRejected, stretch, startedAt } = run;
  const found: (Omit<Fault, "several"> | undefined)[] = [
    recordingStopped && {
      kind: "recording_stopped",
      subject: "history",
      name: "history",
      title: "recording has stopped",
      reading: { tone: "bad", label: "Not recording" },
      reason: recordingStopped.error,
      since: recordingStopped.at,
    },
    configRejected && {
      kind: "config_rejected",
      subject: "config",
      title: "the config file is refused",
      reading: { tone: "warn", label: "Refused" },
      reason: configRejected.problems.join("; "),
      since: configRejected.at,
    },
    stretch && {
      kind: "probes_late",
      subject: "probes",
      title: "probes are late",
      reading: { tone: "warn", label: "Slowed" },
      reason: describeSlowdown(stretch),
      since: run.stretchedSince ?? startedAt,
      dependsOn: stretch.cause === "maxRate" ? [problemId("probes_slowed", "probes")] : [],
    },
  ];
  const faults = found.flatMap((fault) => (fault ? { ...fault, several: fault.title } : []));
  const { reading, reason, since } = faults[0] ?? {
    reading: { tone: "ok", label: "Running" },
    reason: "it is observing and recording",
    since: startedAt,
  };
  return { name: "Watchglass", place: { view: "overview" }, reading, reason, since, faults };
}

export function describeGap({ from, to, cause, detail = gapCauses[cause] }: Gap): Description {
  const length = formatAge(Date.parse(to) - Date.parse(from));
  return { mark: "stale", subject: "Watchglass", happened: `missed ${length}`, detail };
}

function describeReload(event: EventOf<"config.reloaded">): string {
  const parts = (["added", "changed", "removed"] as const)
    .filter((change) => event[change].length > 0)
    .map((change) => `${change} ${formatList(event[change])}`);
  return parts.join("; ") || "no source changed";
}
