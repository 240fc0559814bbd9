import { capitalise, formatList, formatNumber, uncapitalise } from "../util/format";
import { groupBy } from "../util/group-by";
import { compareTones, type Tone } from "../model/reading";
import { countOf, isTroubled, type Subject } from "./subjects";

const MOST_CLAUSES = 3;

export interface Verdict {
  tone: Tone;
  sentence: string;
}

/** The whole picture in one sentence. It claims health only for what has been seen healthy. */
export function verdict(subjects: readonly Subject[]): Verdict {
  const troubled = subjects.filter(isTroubled);
  const groups = [...groupBy(troubled, (each) => `${each.kind} ${predicate(each)}`).values()].sort(
    ([a], [b]) => compareTones(a.reading.tone, b.reading.tone),
  );
  const worst = groups[0]?.[0];
  if (!worst) return untroubled(subjects);

  const named = groups.length > MOST_CLAUSES ? groups.slice(0, MOST_CLAUSES - 1) : groups;
  const clauses = named.map(clause);
  const rest = groups.slice(named.length).flat().length;
  if (rest > 0) clauses.push(`${formatNumber(rest)} more need attention`);
  return { tone: worst.reading.tone, sentence: `${capitalise(formatList(clauses))}.` };
}

function untroubled(subjects: readonly Subject[]): Verdict {
  const unchecked = subjects.filter((subject) => subject.reading.tone === "off");
  if (subjects.length === 0) return { tone: "off", sentence: "Nothing is being watched." };
  if (unchecked.length === 0) return { tone: "ok", sentence: "Everything is healthy." };
  const counts = [...groupBy(unchecked, ({ kind }) => kind)].map(([kind, all]) =>
    countOf(kind, all.length),
  );
  const aside = `${formatList(counts)} ${unchecked.length === 1 ? "is" : "are"} not checked`;
  return subjects.every(({ kind, reading }) => reading.tone === "off" || kind === "gateway")
    ? { tone: "off", sentence: `Nothing is known: ${aside}.` }
    : { tone: "ok", sentence: `Everything checked is healthy; ${aside}.` };
}

function clause(members: [Subject, ...Subject[]]): string {
  const [first] = members;
  if (first.clauses) {
    const [one, many] = first.clauses;
    return members.length > 1 ? `${formatNumber(members.length)} ${many}` : one;
  }
  if (members.length > 1) return `${countOf(first.kind, members.length)} are ${predicate(first)}`;
  const who =
    first.kind === "node"
      ? `a node of ${first.context ?? first.name}`
      : `${first.kind} ${first.name}`;
  return `${who} is ${predicate(first)}`;
}

function predicate({ kind, reading }: Subject): string {
  if (reading.tone === "unknown") return "not known yet";
  if (kind === "node" && reading.tone === "bad") return "down";
  if (kind === "node" && reading.tone === "warn") return "in doubt";
  if (kind === "watch" && reading.tone === "bad") return "failing";
  return uncapitalise(reading.label);
}
