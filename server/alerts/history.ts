import { alertId, type Alert } from "@/lib/alerts/alert";
import { ruleOf } from "@/lib/alerts/rules";
import type { EventBody } from "@/lib/core/events";
import { MOST_RECORDED } from "@/lib/kinds/run/alert-history";
import { groupBy } from "@/lib/util/group-by";

/** Records what becomes of each alert, so that a replay and a report can tell who was paged. */
export class AlertHistory {
  /** The alerts that have fired, and whether each is silenced. */
  private known: Map<string, boolean>;

  constructor(
    standing: readonly { alert: Alert; silenced: boolean }[],
    private readonly record: (event: EventBody) => void,
  ) {
    this.known = new Map(standing.map(({ alert, silenced }) => [alertId(alert), silenced]));
  }

  follow(
    alerts: readonly Alert[],
    ended: readonly Alert[],
    isSilenced: (alert: Alert) => boolean,
  ): void {
    const { known } = this;
    const firing = alerts.filter(({ firedAt }) => firedAt);
    this.known = new Map(firing.map((alert) => [alertId(alert), isSilenced(alert)]));
    const news = {
      "alert.resolved": ended,
      "alert.fired": firing.filter((alert) => !known.has(alertId(alert))),
      "alert.silenced": firing.filter(
        (alert) => this.known.get(alertId(alert)) && !known.get(alertId(alert)),
      ),
    };
    for (const type of ["alert.resolved", "alert.fired", "alert.silenced"] as const) {
      for (const alike of byKind(news[type])) this.record({ type, ...alike });
    }
  }

  sent(receiver: string, alerts: readonly Alert[]): void {
    const resolved = alerts.some(({ ended }) => ended);
    for (const alike of byKind(alerts))
      this.record({ type: "alert.sent", ...alike, receiver, resolved });
  }
}

function byKind(all: readonly Alert[]) {
  return [...groupBy(all, ({ kind }) => kind)].map(([kind, alike]) => ({
    kind,
    label: ruleOf(kind).label,
    alerts: alike
      .slice(0, MOST_RECORDED)
      .map(({ subject, name, reason, since, firstSeen = since, labels }) => ({
        subject,
        name,
        reason,
        since: firstSeen,
        labels,
      })),
    count: alike.length,
  }));
}
