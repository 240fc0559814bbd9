import { allFindings } from "../kinds/finding/read-finding";
import { compareNames, formatNumber, plural } from "../util/format";
import { groupBy } from "../util/group-by";
import type { Place } from "../model/place";
import { compareTones } from "../model/reading";
import { countOf, isTroubled, type Subject, type SubjectKind } from "./subjects";

/** More than this many of a kind in the same state become one entry. */
const MOST_LISTED = 3;

const kindOrder: SubjectKind[] = ["cluster", "watch", "gateway", "node"];

/** What needs attention, worst first, with a mass failure as one entry. */
export function worstFirst(subjects: readonly Subject[]): Subject[] {
  const troubled = subjects.filter(isTroubled);
  const alike = groupBy(troubled, ({ kind, reading }) => `${kind}s:${reading.label}`);
  return [...alike]
    .flatMap(([id, members]) => (members.length > MOST_LISTED ? asOne(id, members) : members))
    .sort(compareSubjects);
}

function compareSubjects(a: Subject, b: Subject): number {
  return (
    compareTones(a.reading.tone, b.reading.tone) ||
    Number(b.kind === "finding") - Number(a.kind === "finding") ||
    Number(b.upstream?.allDown ?? false) - Number(a.upstream?.allDown ?? false) ||
    kindOrder.indexOf(a.kind) - kindOrder.indexOf(b.kind) ||
    Date.parse(a.since) - Date.parse(b.since) ||
    compareNames(a.id, b.id)
  );
}

function asOne(id: string, members: [Subject, ...Subject[]]): Subject {
  const [first] = members;
  const upstreams = [...groupBy(members, (member) => member.upstream?.id).values()];
  const emptied = upstreams.filter(([member]) => member.upstream?.allDown).length;
  return {
    id,
    kind: first.kind,
    name: countOf(first.kind, members.length),
    context: upstreams.length > 1 ? `in ${plural(upstreams.length, "upstream")}` : first.context,
    reading: first.reading,
    reason: commonReason(members),
    consequence:
      emptied > 0 ? `no healthy node is left in ${plural(emptied, "upstream")}` : undefined,
    since: members.reduce((oldest, { since }) => (since < oldest ? since : oldest), first.since),
    place: placeOfAll(first),
    upstream: first.upstream && { id, allDown: emptied > 0 },
  };
}

function commonReason(members: Subject[]): string {
  const byReason = [...groupBy(members, (member) => member.reason).values()];
  const most = byReason.reduce((a, b) => (b.length > a.length ? b : a));
  const others = members.length - most.length;
  if (others === 0) return most[0].reason;
  return `${most[0].reason} (${formatNumber(most.length)}), other reasons (${formatNumber(others)})`;
}

function placeOfAll({ kind, place: { view }, reading }: Subject): Place {
  if (kind === "finding" || kind === "gateway") return allFindings;
  if (view !== "upstreams") return { view };
  return { view, show: reading.tone === "bad" ? "down" : "doubtful" };
}
