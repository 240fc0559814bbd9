import type { Alert } from "@/lib/alerts/alert";
import { kindLabels } from "@/lib/alerts/read-alert";
import { formatNumber } from "@/lib/util/format";
import type { Place } from "@/lib/model/place";

/** Alerts of one kind that have all begun to fire, or have all ended. */
export interface Notice {
  alerts: [Alert, ...Alert[]];
  /** How many of this kind fire now, of those that the receiver is told of. */
  firing: number;
  /** Where browsers reach Watchglass. */
  base: string;
}

/** It holds no text from a watched system, and never calls a removal a recovery. */
export function titleOf({ alerts, firing }: Notice): string {
  const [{ kind, ended }] = alerts;
  const label = kindLabels[kind];
  if (!ended) {
    const inAll = firing > alerts.length ? ` more, ${formatNumber(firing)} in all` : "";
    return `Firing: ${label} (${formatNumber(alerts.length)}${inAll})`;
  }
  const removed = alerts.filter((alert) => alert.ended?.how === "removed").length;
  const counts = { recovered: alerts.length - removed, removed, "still firing": firing };
  const parts = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `${formatNumber(count)} ${word}`);
  return `Resolved: ${label} (${parts.join(", ")})`;
}

/** How an alert stands, in a few words. */
export function detailOf({ reason, doubt, ended }: Alert): string {
  if (ended) return `${ended.why}; was: ${clip(reason)}`;
  return doubt === undefined ? clip(reason) : `${clip(reason)}; now: ${clip(doubt)}`;
}

export function linkTo(base: string, { view, ...params }: Place): string {
  const query = new URLSearchParams(params).toString();
  return `${base}/${view === "overview" ? "" : view}${query && `?${query}`}`;
}

/** One line of bounded length, whatever a watched system has said. */
export function clip(text: string, most = 300): string {
  const line = text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");
  return line.length > most ? `${line.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…` : line;
}
