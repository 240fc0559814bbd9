import type { EventBody } from "../core/events";
import type { State } from "../core/state";
import { formatLabels } from "../model/labels";
import { ruleOf } from "./rules";
import { isOpen, type Silence } from "./silence";

/** The events that bring the history's planned maintenance in line with the silences. */
export function maintenanceNews(
  silences: readonly Silence[],
  known: State["maintenance"],
  now: number,
): EventBody[] {
  return silences.flatMap((silence): EventBody[] => {
    const { id, startsAt: from, expiresAt: to, reason, author, ended } = silence;
    if (from === undefined || isOpen(silence, now) === known.has(id)) return [];
    const what = inWords(silence);
    if (!known.has(id))
      return [{ type: "maintenance.planned", id, what, reason, author, from, to }];
    return ended ? [{ type: "maintenance.ended", id, what, by: ended.by }] : [];
  });
}

function inWords({ kind, subject, labels }: Silence): string {
  const parts = [subject === "*" ? "" : subject, formatLabels(labels), kind && ruleOf(kind).label];
  return parts.filter(Boolean).join(", ") || "everything";
}
