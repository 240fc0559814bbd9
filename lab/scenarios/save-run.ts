import { incident as saved } from "@/server/api/routes/answers";
import type { LabRun, ScenarioOutline } from "@/lib/protocol/lab";
import type { Run } from "./run";
import type { Watchglass } from "./scenario";

const AUTHOR = "Lab";
const NO_CHARTS = "The Lab view's charts are not recorded. Its figures are in the last note.";

/** Saves the time of a run that has ended as an incident, with its narration and figures as notes. */
export async function saveRun(run: Run, title: string, { api }: Watchglass) {
  const record = run.describe();
  const { startedAt: from, endedAt: to = from } = record;
  // The notes are part of the history from then on, and another save finds them there.
  if (!run.isNoted) {
    for (const note of notesOf(run.outline, record, to)) {
      await api("POST", "notes", { ...note, author: AUTHOR });
    }
    run.isNoted = true;
  }
  const incident = saved.parse(await api("POST", "incidents/save", { title, from, to }));
  run.incident = incident.id;
  return incident;
}

function notesOf(outline: ScenarioOutline, run: LabRun, end: string) {
  const { title, summary, sides } = outline;
  const opening = [
    title,
    summary,
    `Naive side: ${sides.naive}`,
    `Our side: ${sides.ours}`,
    NO_CHARTS,
  ];
  const steps = run.steps.flatMap(({ at, seenAt = at }, index) => {
    const step = outline.steps[index];
    if (!step) return [];
    const { title, doing, lookAt, why } = step;
    const lines = [`${index + 1}. ${title}`, doing, `Look at: ${lookAt}`, `Why it matters: ${why}`];
    // A note's moment is what a presentation shows with it, so it is when there was something to see.
    return { from: seenAt, text: lines.join("\n\n") };
  });
  const figures = run.comparisons.map(
    ({ question, naive, ours }) => `${question}\nNaive: ${naive.text}\nOurs: ${ours.text}`,
  );
  const cutShort =
    run.status === "done" ? [] : [`It ended early: ${run.error ?? "it was stopped"}.`];
  return [
    { from: run.startedAt, text: opening.join("\n\n") },
    ...steps,
    { from: end, text: ["Counted in this run", ...cutShort, ...figures].join("\n\n") },
  ];
}
