import { isoTime } from "@/lib/model/fields";
import type { ReceiverConfig } from "../config/config";
import { promLabels } from "./alertmanager";
import { toTeamsNote } from "./formats";
import type { Message } from "./send";

const TITLE = "Test: Watchglass can reach this receiver. Nothing is wrong.";
/** Long enough to outlast Alertmanager's `group_wait`, which is 30 s by default. */
const FIRES_FOR_MS = 2 * 60_000;

/** What shows that a receiver works, in its own form. None of it is left open. */
export function testMessages(receiver: ReceiverConfig, base: string, now: number): Message[] {
  const { url, headers } = receiver;
  return bodiesFor(receiver, `${base}/alerts`, now).map((body) => ({ url, headers, body }));
}

function bodiesFor(receiver: ReceiverConfig, link: string, now: number): unknown[] {
  const { name, type, labels, match = {}, routingKey } = receiver;
  switch (type) {
    case "webhook": {
      const about = { status: "test", kind: "test", severity: "none", title: TITLE, summary: "" };
      return [{ version: 1, ...about, count: 0, firing: 0, url: link, alerts: [], omitted: 0 }];
    }
    case "slack":
      return [{ text: TITLE }];
    case "teams":
      return [toTeamsNote(TITLE, link)];
    case "alertmanager": {
      const own = { alertname: "WatchglassTest", kind: "test", subject: name };
      const alert = {
        labels: { ...promLabels(match), severity: "none", ...labels, ...own },
        annotations: { summary: TITLE },
        startsAt: isoTime(now),
        endsAt: isoTime(now + FIRES_FOR_MS),
        generatorURL: link,
      };
      return [[alert]];
    }
    case "pagerduty": {
      const about = { routing_key: routingKey, dedup_key: `watchglass:test:${name}` };
      const payload = { summary: TITLE, source: "watchglass", severity: "info" };
      return [
        { ...about, event_action: "trigger", payload, client: "Watchglass", client_url: link },
        { ...about, event_action: "resolve" },
      ];
    }
  }
}
