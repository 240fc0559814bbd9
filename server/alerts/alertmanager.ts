import { createHash } from "node:crypto";
import type { Alert } from "@/lib/alerts/alert";
import { momentPlace, subjectPlace } from "@/lib/alerts/read-alert";
import { ruleOf } from "@/lib/alerts/rules";
import { isoTime } from "@/lib/model/fields";
import { promName, sameLabels, type Labels } from "@/lib/model/labels";
import type { ReceiverConfig } from "../config/config";
import { clip, descriptionOf, linkTo } from "./formats";
import type { Copy, OutboxEntry } from "./outbox";
import { takes } from "./routing";

/** Alertmanager forgets its alerts when it restarts. */
export const RESEND_MS = 60_000;
/** Long, because Alertmanager calls an alert resolved when this runs out, whether it is or not. */
export const LEASE_MS = 24 * 3_600_000;
/** Alertmanager asks its clients to go on sending a resolution, in case it has lost the first. */
export const REPEAT_MS = 5 * 60_000;
const HEARTBEATS_MISSED = 4;
const BATCH = 500;

interface Context {
  base: string;
  now: number;
}

/** An alert, and the copy of it that a request starts, renews or ends. */
export interface Post {
  alert: Alert;
  copy: Copy;
}

export function promLabels(labels: Labels): Labels {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [promName(key), value]));
}

/** Alertmanager knows an alert by these alone. */
function labelsOf({ kind, subject, labels = {} }: Alert, added: Labels): Labels {
  const name = kind.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
  return {
    ...promLabels(labels),
    severity: ruleOf(kind).severity,
    ...added,
    alertname: `Watchglass${name}`,
    kind,
    subject,
  };
}

const destinations = new WeakMap<ReceiverConfig, Omit<Copy, "labels">>();

/** Which Alertmanager a receiver is, in a form that may be written down. */
export function destinationOf(receiver: ReceiverConfig): Omit<Copy, "labels"> {
  const known = destinations.get(receiver);
  if (known) return known;
  const { name, url, headers } = receiver;
  const isPlain =
    url === `${new URL(url).origin}/api/v2/alerts` && Object.keys(headers).length === 0;
  const to = createHash("sha256").update(url).digest("base64url").slice(0, 12);
  const destination = { receiver: name, to, ...(isPlain && { url }) };
  destinations.set(receiver, destination);
  return destination;
}

const copies = new WeakMap<ReceiverConfig, WeakMap<Alert, Copy>>();

/** Each tick asks for that of every alert, and an alert that changes is replaced. */
export function copyFor(receiver: ReceiverConfig, alert: Alert): Copy {
  const known = copies.get(receiver) ?? new WeakMap<Alert, Copy>();
  const copy = known.get(alert) ?? {
    ...destinationOf(receiver),
    labels: labelsOf(alert, receiver.labels),
  };
  copies.set(receiver, known.set(alert, copy));
  return copy;
}

/** How an alert stands, after the end of any copy that was sent under other labels. */
export function postsOf(
  entry: OutboxEntry,
  receiver: ReceiverConfig,
  now: number,
): [old: Post | undefined, present: Post] {
  const { alert, sentAs, silenced } = entry;
  const copy = copyFor(receiver, alert);
  const sent = sentAs?.find((each) => each.receiver === receiver.name);
  if (!sent || sameLabels(sent.labels, copy.labels)) return [undefined, { alert, copy }];
  // A new copy is a new page, which neither a silence nor another team's alert may cause.
  if (silenced || !takes(receiver, alert)) return [undefined, { alert, copy: sent }];
  const old = { alert: withdrawn(alert, "it goes on under other labels", now), copy: sent };
  return [old, { alert, copy }];
}

/** Ended, with the word that this is no recovery. */
export function withdrawn(alert: Alert, why: string, now: number): Alert {
  return { ...alert, ended: alert.ended ?? { at: isoTime(now), how: "removed", why } };
}

function toPosted({ alert, copy: { labels } }: Post, { base, now }: Context) {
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
export function toAlertmanager(posts: readonly Post[], context: Context): object[][] {
  return Array.from({ length: Math.ceil(posts.length / BATCH) }, (_, index) =>
    posts.slice(index * BATCH, (index + 1) * BATCH).map((post) => toPosted(post, context)),
  );
}

export function toHeartbeat(intervalMs: number, labels: Labels, { base, now }: Context) {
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
