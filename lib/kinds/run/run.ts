import { z } from "zod";
import { labelMap } from "@/lib/model/labels";
import { alertEvents } from "./alert-history";
import { count, event, time } from "@/lib/model/fields";
import { formatDuration, formatNumber } from "@/lib/util/format";

const positive = z.number().positive();

/** Fewer probes are made than the checks ask for. */
export const slowdown = z.strictObject({
  /** What limits them: the machine, or a key of `probes`. */
  cause: z.enum(["machine", "maxRate", "maxRatePerAddress"]),
  /** Under `maxRatePerAddress`: the one that is held back most. The figures are its own. */
  address: z.string().max(100).optional(),
  /** Both are probes a second. */
  asked: positive,
  made: positive,
  /** Shorter intervals have become about this long. Longer ones are kept. */
  intervalMs: positive,
});
export type Slowdown = z.infer<typeof slowdown>;

export const slowdownCauses: Record<Slowdown["cause"], string> = {
  machine: "this machine cannot keep up",
  maxRate: "probes.maxRate holds them back",
  maxRatePerAddress: "probes.maxRatePerAddress holds some back",
};

export function describeSlowdown({ cause, address, asked, made, intervalMs }: Slowdown): string {
  const checks = cause === "maxRatePerAddress" ? `checks of ${address ?? "one address"}` : "checks";
  const rate = (perSecond: number) => (perSecond < 1 ? String(perSecond) : formatNumber(perSecond));
  const factor = asked / made < 1.1 ? "slightly" : `${formatNumber(asked / made)}× on average`;
  return `The ${checks} ask for ${rate(asked)} probes a second and get ${rate(made)}. Intervals are stretched ${factor}, the shortest to about ${formatDuration(intervalMs)}.`;
}

/** Time in which Watchglass itself could not observe, or could not record. */
export const gap = z.strictObject({
  from: time,
  to: time,
  cause: z.enum(["restart", "stall", "sleep", "resources", "unrecorded", "crash"]),
  detail: z.string().optional(),
});
export type Gap = z.infer<typeof gap>;

/** When things were last seen unchanged. Nodes are keyed by `nodeKey`. */
const freshness = z.strictObject({
  watches: z.array(z.strictObject({ id: z.string(), confirmedAt: time, revision: z.string() })),
  clusters: z.array(z.strictObject({ name: z.string(), observedAt: time })),
  nodes: z.array(z.strictObject({ key: z.string(), observedAt: time })),
});
export type Freshness = z.infer<typeof freshness>;

const byName = z.record(
  z.string(),
  z.strictObject({
    labels: labelMap,
    labelsFrom: z.array(z.string()).optional(),
    runbook: z.string().optional(),
  }),
);

/** The labels and runbooks that the config gives. */
const owners = z.strictObject({
  sources: byName,
  clusters: byName,
  /** Of the upstreams in the config, by id. Their labels are in their rows. */
  runbooks: z.record(z.string(), z.string()).optional(),
});
export type Owners = z.infer<typeof owners>;

/** This run of Watchglass itself. */
export const runRow = z.strictObject({
  id: z.string(),
  startedAt: time,
  demo: z.boolean(),
  /** Set when this server only shows that incident. */
  incident: z.string().optional(),
  /** Among replicas, the one whose run it is. */
  replica: z.string().optional(),
  /** Set when this run found the database corrupt, and moved it to `file`. */
  setAside: z.object({ at: time, file: z.string() }).optional(),
  /** Set while history's time is ahead of a clock that stepped back: by how much, at first. */
  clockLeadMs: count.optional(),
  /** Set while fewer probes are made than the checks ask for. */
  stretch: slowdown.optional(),
  stretchedSince: time.optional(),
  /** Set while events cannot be written to the journal. */
  recordingStopped: z.object({ at: time, error: z.string() }).optional(),
  /** Set while the config file differs from the running config because it is not usable. */
  configRejected: z.object({ at: time, problems: z.array(z.string()) }).optional(),
  owners: owners.optional(),
});
export type ServerRun = z.infer<typeof runRow>;

const names = z.array(z.string());

export const runEvents = [
  /** The server started. What an earlier run knew is stale until the sources report again. */
  event("run.started", {
    run: z.string(),
    demo: z.boolean(),
    /** The incident that this server was started to show, in place of watching anything. */
    incident: z.string().optional(),
    /** The replica whose run it is. It carries on the waits that the run before had left. */
    replica: z.string().optional(),
    /** When the run before was last known to be alive. */
    unseenSince: time.optional(),
  }),
  event("heartbeat", freshness.shape),
  event("observation.gap", gap.shape),
  event("recording.stopped", { error: z.string() }),
  event("recording.resumed", {}),
  /** The database was corrupt. It was moved to `file`, and a new one begun. */
  event("history.setAside", { file: z.string() }),
  /** History's time is this far ahead of the machine's clock, or has met it again. */
  event("clock.lead", { leadMs: count.optional() }),
  /** Without `stretch`, probes keep their intervals again. With `again`, only the figures are new. */
  event("probes.stretched", { stretch: slowdown.optional(), again: z.boolean() }),
  /** These three hold no text, so that what a person deletes is really gone. */
  event("notes.changed", {}),
  event("incidents.changed", {}),
  event("alerts.changed", {}),
  /** The file was read again. Each list names sources, such as `etcd gw` or `cluster prod`. */
  event("config.reloaded", { added: names, changed: names, removed: names }),
  /** The file was read again and is not usable, so the config before it goes on running. */
  event("config.rejected", { problems: z.array(z.string()) }),
  /** Sent when they differ from those in force, of which a run begins with none. */
  event("config.owners", owners.shape),
  ...alertEvents,
] as const;

export function redactGap({ from, to, cause }: Gap): Gap {
  return { from, to, cause };
}

export function redactSlowdown(stretch: Slowdown | undefined): Slowdown | undefined {
  return stretch && { ...stretch, address: undefined };
}
