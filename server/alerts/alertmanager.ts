import type { Alert } from "@/lib/alerts/alert";
import { momentPlace, subjectPlace } from "@/lib/alerts/read-alert";
import { ruleOf } from "@/lib/alerts/rules";
import { isoTime } from "@/lib/model/fields";
import { promName, sameLabels, type Labels } from "@/lib/model/labels";
import type { ReceiverConfig } from "../config/config";
import { clip, descriptionOf, linkTo } from "./formats";
import type { OutboxEntry } from "./outbox";

/** Alertmanager forgets its alerts when it restarts. */
export const RESEND_MS = 60_000;
/** Long, because Alertmanager calls an alert resolved when this runs out, whether it is or not. */
const LEASE_MS = 24 * 3_600_000;
const HEARTBEATS_MISSED = 4;
const BATCH = 500;

interface Context {
  base: string;
  now: number;
  receiver: Pick<ReceiverConfig, "name" | "labels">;
}

export type Posted = ReturnType<typeof toPosted>;

/** Alertmanager knows an alert by these alone. */
export function labelsOf({ kind, subject, labels = {} }: Alert, added: Labels): Labels {
  const name = kind.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
  return {
    ...Object.fromEntries(Object.entries(labels).map(([key, value]) => [promName(key), value])),
    severity: ruleOf(kind).severity,
    ...added,
    alertname: `Watchglass${name}`,
    kind,
    subject,
  };
}

/** The labels that it was last sent with. An older release kept none, and sent none of the alert's own. */
function sentLabels({ alert, heard, sentAs }: OutboxEntry, { receiver }: Context) {
  if (!heard.includes(receiver.name)) return undefined;
  const kept = sentAs?.find((each) => each.receiver === receiver.name)?.labels;
  return kept ?? labelsOf({ ...alert, labels: {} }, receiver.labels);
}

/** How an alert stands, and the end of any copy that was sent under other labels. */
export function toAlertmanager(entry: OutboxEntry, context: Context): Posted[] {
  const labels = labelsOf(entry.alert, context.receiver.labels);
  const isKnownSo = sameLabels(sentLabels(entry, context) ?? labels, labels);
  const old = isKnownSo ? [] : withdrawn(entry, "it goes on under other labels", context);
  return [...old, toPosted(entry.alert, labels, context)];
}

/** Ends the copy that Alertmanager has, and says that this is no recovery. */
export function withdrawn(entry: OutboxEntry, why: string, context: Context): Posted[] {
  const labels = sentLabels(entry, context);
  const { ended = { at: isoTime(context.now), how: "removed", why } } = entry.alert;
  return labels ? [toPosted({ ...entry.alert, ended }, labels, context)] : [];
}

function toPosted(alert: Alert, labels: Labels, { base, now }: Context) {
  const { kind, since, ended, runbook } = alert;
  return {
    labels,
    annotations: {
      summary: `${ruleOf(kind).label}: ${clip(alert.name)}`,
      description: descriptionOf(alert),
      subject_url: linkTo(base, subjectPlace(alert)),
      runbook_url: runbook,
      resolution: ended?.how,
    },
    startsAt: since,
    endsAt: ended?.at ?? isoTime(now + LEASE_MS),
    generatorURL: linkTo(base, momentPlace(alert)),
  };
}

/** Bodies for `POST /api/v2/alerts`. */
export function inBatches(all: readonly Posted[]): Posted[][] {
  return Array.from({ length: Math.ceil(all.length / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );
}

const REPEAT_MS = 5 * 60_000;

/** Alertmanager asks its clients to go on sending a resolution, in case it has lost the first. */
export class Resolutions {
  private readonly recent = new Map<string, { posted: Posted; until: number }>();

  /** An alert that fires again must not be ended by the repeats of its last spell. */
  delivered(all: readonly Posted[], now: number): void {
    for (const posted of all) {
      const key = JSON.stringify(Object.entries(posted.labels).sort());
      if (posted.annotations.resolution === undefined) this.recent.delete(key);
      else this.recent.set(key, { posted, until: now + REPEAT_MS });
    }
  }

  due(now: number): Posted[] {
    for (const [key, { until }] of this.recent) if (until < now) this.recent.delete(key);
    return Array.from(this.recent.values(), ({ posted }) => posted);
  }
}

export function toHeartbeat(intervalMs: number, { base, now, receiver: { labels } }: Context) {
  return [
    {
      labels: { ...labels, alertname: "WatchglassHeartbeat", kind: "heartbeat", severity: "none" },
      annotations: { summary: "Fires for as long as Watchglass runs. Page on its absence." },
      startsAt: isoTime(now),
      endsAt: isoTime(now + HEARTBEATS_MISSED * intervalMs),
      generatorURL: `${base}/alerts`,
    },
  ];
}
