import { isoTime } from "../model/fields";
import type { Place } from "../model/place";
import { compareNames } from "../util/format";
import { alertKinds, type Alert } from "./alert";
import { ruleOf } from "./rules";

const AROUND_MS = 5 * 60_000;

export function gravestFirst(a: Alert, b: Alert): number {
  return (
    alertKinds.indexOf(a.kind) - alertKinds.indexOf(b.kind) || compareNames(a.subject, b.subject)
  );
}

export function subjectPlace({ kind, subject }: Alert): Place {
  return ruleOf(kind).place(subject);
}

/** The timeline, with its cursor on the moment at which the alert began, or else ended. */
export function momentPlace({ since, ended }: Alert): Place {
  const at = ended?.at ?? since;
  const time = Date.parse(at);
  return { view: "timeline", at, from: isoTime(time - AROUND_MS), to: isoTime(time + AROUND_MS) };
}
