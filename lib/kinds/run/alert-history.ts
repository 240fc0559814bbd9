import { z } from "zod";
import { count, event, time } from "@/lib/model/fields";
import type { Description } from "@/lib/model/kind";
import { formatSome } from "@/lib/util/format";

export const MOST_RECORDED = 20;

/** Alerts of one kind to which the same thing happened at once: the first few, and how many. */
const alike = {
  kind: z.string(),
  /** The kind in words, as it was then. */
  label: z.string(),
  alerts: z.array(
    z.strictObject({ subject: z.string(), name: z.string(), reason: z.string(), since: time }),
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

export function describeAlertEvent(event: AlertEvent): Description {
  const { label, alerts, count: total } = event;
  const names = formatSome(
    alerts.map(({ name }) => name),
    total,
  );
  const about = {
    subject: `Alert “${label}” for ${names}`,
    lane: "Alerts",
    place: { view: "alerts" },
  } as const;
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
