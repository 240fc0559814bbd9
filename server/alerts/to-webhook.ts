import { alertId } from "@/lib/alerts/alert";
import { momentPlace, severityOf, subjectPlace } from "@/lib/alerts/read-alert";
import { clip, detailOf, linkTo, titleOf, type Notice } from "./notice";

const MOST_LISTED = 100;

export function toWebhook(notice: Notice) {
  const { alerts, firing, base } = notice;
  const [first] = alerts;
  return {
    version: 1,
    status: first.ended ? "resolved" : "firing",
    kind: first.kind,
    severity: severityOf(first.kind),
    title: titleOf(notice),
    count: alerts.length,
    firing,
    url: linkTo(base, momentPlace(first)),
    alerts: alerts.slice(0, MOST_LISTED).map((alert) => ({
      id: alertId(alert),
      subject: alert.subject,
      name: clip(alert.name),
      detail: detailOf(alert),
      startsAt: alert.since,
      endsAt: alert.ended?.at,
      resolution: alert.ended?.how,
      url: linkTo(base, momentPlace(alert)),
      subjectUrl: linkTo(base, subjectPlace(alert)),
    })),
    omitted: Math.max(alerts.length - MOST_LISTED, 0),
  };
}
