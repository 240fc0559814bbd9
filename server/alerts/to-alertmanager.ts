import type { Alert } from "@/lib/alerts/alert";
import { kindLabels, momentPlace, severityOf, subjectPlace } from "@/lib/alerts/read-alert";
import { isoTime } from "@/lib/model/model";
import { clip, detailOf, linkTo } from "./notice";

/** Alertmanager forgets its alerts when it restarts. */
export const RESEND_MS = 60_000;
/** Long, because Alertmanager calls an alert resolved when this runs out, whether it is or not. */
const LEASE_MS = 24 * 3_600_000;
const HEARTBEATS_MISSED = 4;
const BATCH = 500;

interface Context {
  base: string;
  now: number;
  labels: Record<string, string>;
}

/** Bodies for `POST /api/v2/alerts`. Labels are an alert's identity, so none of them can change. */
export function toAlertmanager(alerts: readonly Alert[], { base, now, labels }: Context) {
  const all = alerts.map((alert) => {
    const { kind, subject, since, ended } = alert;
    const name = kind.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
    return {
      labels: {
        severity: severityOf(kind),
        ...labels,
        alertname: `Watchglass${name}`,
        kind,
        subject,
      },
      annotations: {
        summary: `${kindLabels[kind]}: ${clip(alert.name)}`,
        description: detailOf(alert),
        subject_url: linkTo(base, subjectPlace(alert)),
        resolution: ended?.how,
      },
      startsAt: since,
      endsAt: ended?.at ?? isoTime(now + LEASE_MS),
      generatorURL: linkTo(base, momentPlace(alert)),
    };
  });
  return Array.from({ length: Math.ceil(all.length / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );
}

export function toHeartbeat(intervalMs: number, { base, now, labels }: Context) {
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
