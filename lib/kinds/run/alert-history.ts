import { z } from "zod";
import { count, event, time } from "@/lib/model/fields";
import type { Description } from "@/lib/model/kind";
import { hasLabels, labelMap, type Labels } from "@/lib/model/labels";
import { formatSome } from "@/lib/util/format";

export const MOST_RECORDED = 20;

/** Alerts of one kind to which the same thing happened at once: the first few, and how many. */
const alike = {
  kind: z.string(),
  /** The kind in words, as it was then. */
  label: z.string(),
  alerts: z.array(
    z.strictObject({
      subject: z.string(),
      name: z.string(),
      reason: z.string(),
      since: time,
      labels: labelMap.optional(),
    }),
  ),
  count,
};

export const alertEvents = [
  event("alert.fired", alike),
  /** A receiver has accepted the news that they fire, or that they have ended. */
  event("alert.sent", { ...alike, receiver: z.string(), resolved: z.boolean() }),
  event("alert.silenced", alike),
  /** Each `reason` is the one that it fired for. */
  event("alert.resolved", alike),
] as const;

export type AlertEvent = z.infer<(typeof alertEvents)[number]>;
export const alertEventTypes = alertEvents.map(({ shape }) => shape.type.value);

/**
 * The event with only the alerts that have the labels, or none at all as Watchglass's own have. Those
 * that were too many to record may be anybody's, so they stay in its count.
 */
export function narrowAlertEvent<Event extends AlertEvent>(
  event: Event,
  selector: Labels | undefined,
): Event | undefined {
  if (!selector) return event;
  const alerts = event.alerts.filter(
    ({ labels = {} }) => Object.keys(labels).length === 0 || hasLabels(labels, selector),
  );
  const count = alerts.length + event.count - event.alerts.length;
  return count > 0 ? { ...event, alerts, count } : undefined;
}

export function describeAlertEvent(event: AlertEvent): Description {
  const { label, alerts, count: total } = event;
  const names = formatSome(
    alerts.map(({ name }) => name),
    total,
  );
  const about = {
    subject: `Alert “${label}” for ${names}`,
    lane: "Alerts",
    place: { view: "alerts" } as const,
    // Those that were too many to record may be anybody's.
    labels: total > alerts.length ? undefined : alerts.map(({ labels = {} }) => labels),
  };
  const detail = alerts[0]?.reason;
  switch (event.type) {
    case "alert.fired":
      return { ...about, mark: "bad", happened: "fired", detail };
    case "alert.sent":
      return event.resolved
        ? { ...about, mark: "off", happened: `had its end sent to ${event.receiver}` }
        : { ...about, mark: "warn", happened: `was sent to ${event.receiver}` };
    case "alert.silenced":
      return { ...about, mark: "off", happened: "was silenced" };
    case "alert.resolved":
      return { ...about, mark: "ok", happened: "resolved", detail: detail && `was: ${detail}` };
  }
}
