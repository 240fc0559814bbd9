import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Tone } from "@/lib/model/assessment";
import type { Comparison, LabRun, Pace, ScenarioOutline, Side, Tally } from "@/lib/protocol/lab";
import { incident as saved, incidentsPage } from "@/lib/protocol/answers";
import { messageOf } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import { onAbort } from "@/server/util/signals";
import type { World } from "../demo/world";
import { Teardown } from "../teardown";
import { until, type Scenario, type Stage, type Watchglass } from "./scenario";

/** A step stays on screen for `step` at the least, and for `after` once it has been seen to work. */
const PAUSES_MS: Record<Pace, { step: number; after: number }> = {
  narrated: { step: 8000, after: 2000 },
  quick: { step: 0, after: 0 },
  manual: { step: 0, after: 0 },
};
/** A scenario's traffic goes on while it is paused, so a pause cannot be endless. */
const LONGEST_PAUSE_MS = 15 * 60_000;

interface RunOptions {
  pace: Pace;
  world: World;
  watchglass: Watchglass;
  /** Undoes every other fault. */
  clear: () => Promise<void>;
  log: Logger;
  signal: AbortSignal;
}

/** One run of a scenario, which starts as it is made. */
export class Run {
  readonly outline: ScenarioOutline;
  /** Resolves once the lab is as it was found, however the run went. */
  readonly ended: Promise<void>;
  /** These two are set by whoever saves it. */
  incident: string | undefined;
  isNoted = false;
  private readonly record: Omit<LabRun, "comparisons" | "tallies" | "incident">;
  private readonly stopper = new AbortController();
  private readonly tallies = new Tallies();
  private compare: () => Comparison[] = () => [];

  constructor(
    scenario: Scenario,
    private readonly options: RunOptions,
  ) {
    this.outline = scenario.outline;
    this.record = {
      id: randomUUID(),
      status: "running",
      phase: "preparing",
      pace: options.pace,
      startedAt: new Date().toISOString(),
      steps: [],
    };
    const unlink = onAbort(options.signal, () => this.stop());
    this.ended = this.run(scenario).finally(unlink);
  }

  get isRunning(): boolean {
    return this.record.status === "running";
  }

  describe(): LabRun {
    const { record, incident } = this;
    return { ...record, comparisons: this.compare(), tallies: this.tallies.read(), incident };
  }

  pause(): void {
    const { phase } = this.record;
    if (phase === "preparing" || phase === "playing") this.record.phase = "pausing";
  }

  resume(): void {
    const { phase, steps } = this.record;
    if (phase !== "pausing" && phase !== "paused") return;
    this.record.phase = phase === "pausing" && steps.length === 0 ? "preparing" : "playing";
  }

  stop(): void {
    this.stopper.abort();
  }

  private async run(scenario: Scenario): Promise<void> {
    const { world, watchglass, log } = this.options;
    const teardown = new Teardown();
    const signal = teardown.or(this.stopper.signal);
    setMaxListeners(0, signal);
    const stage: Stage = {
      world,
      watchglass,
      signal,
      teardown,
      until: (what, look) => until(what, look, signal),
      tally: (side, title, kinds) => this.tallies.add(side, title, kinds),
    };

    log.info(`Lab: running ${this.outline.id}`);
    let outcome: Pick<LabRun, "status" | "error"> = await this.play(scenario, stage).then(
      () => ({ status: "done" }),
      (error: unknown) =>
        signal.aborted ? { status: "stopped" } : { status: "failed", error: messageOf(error) },
    );

    // What happens while the lab is put back is no part of the result.
    const comparisons = this.compare();
    this.compare = () => comparisons;
    this.tallies.close();
    this.record.phase = "tidying";
    await teardown.run().catch((error: unknown) => {
      // When the demo itself is ending, there is no lab to put back.
      if (this.options.signal.aborted) return;
      outcome = { status: "failed", error: `the lab could not be put back: ${messageOf(error)}` };
    });
    Object.assign(this.record, outcome, { phase: undefined, endedAt: new Date().toISOString() });
    log.info(`Lab: ${this.outline.id} ${[outcome.status, outcome.error].join(" ").trim()}`);
  }

  private async play(scenario: Scenario, stage: Stage): Promise<void> {
    const { record, options } = this;
    const { signal } = stage;
    await options.clear();
    signal.throwIfAborted();
    const { steps, compare } = await scenario.prepare(stage);
    this.compare = compare;

    const pauses = PAUSES_MS[options.pace];
    for (const [index, { place, act }] of steps.entries()) {
      if (index > 0 && options.pace === "manual") this.pause();
      await this.waitOutPause(signal);
      const began = Date.now();
      record.phase = "playing";
      const step: LabRun["steps"][number] = { at: new Date(began).toISOString(), place };
      record.steps.push(step);
      await act();
      step.seenAt = new Date().toISOString();
      await sleep(Math.max(pauses.after, began + pauses.step - Date.now()), undefined, { signal });
    }
    // The last step's picture is kept too, until the room has seen it.
    if (options.pace === "manual") this.pause();
    await this.waitOutPause(signal);
  }

  private async waitOutPause(signal: AbortSignal): Promise<void> {
    const { record } = this;
    signal.throwIfAborted();
    const isPaused = () => record.phase === "paused";
    // It may be paused again before the end of one pause has been noticed.
    while (record.phase === "pausing") {
      record.phase = "paused";
      await until("the pause to end", () => !isPaused(), signal, LONGEST_PAUSE_MS);
    }
  }
}

/** The charts of one run, all on one axis of seconds from its start. */
class Tallies {
  private readonly tallies: Tally[] = [];
  private readonly began = performance.now();
  private lastSecond: number | undefined;

  add<Kind extends string>(side: Side | undefined, title: string, tones: Record<Kind, Tone>) {
    const kinds = Object.entries<Tone>(tones).map(([name, tone]) => ({
      name,
      tone,
      counts: [] as number[],
    }));
    this.tallies.push({ side, title, kinds });
    return (kind: Kind): void => {
      const counts = kinds.find(({ name }) => name === kind)?.counts;
      if (!counts || this.lastSecond !== undefined) return;
      const second = this.second();
      counts[second] = (counts[second] ?? 0) + 1;
    };
  }

  read(): Tally[] {
    const length = this.second() + 1;
    return this.tallies.map((tally) => ({
      ...tally,
      kinds: tally.kinds.map((kind) => ({
        ...kind,
        counts: Array.from({ length }, (_, second) => kind.counts[second] ?? 0),
      })),
    }));
  }

  /** Nothing is counted after this. */
  close(): void {
    this.lastSecond = this.second();
  }

  private second(): number {
    return this.lastSecond ?? Math.floor((performance.now() - this.began) / 1000);
  }
}

const AUTHOR = "Lab";
const NO_CHARTS = "The Lab view's charts are not recorded. Its figures are in the last note.";

/** Saves the time of a run that has ended as an incident, with its narration and figures as notes. */
export async function saveRun(run: Run, title: string, watchglass: Watchglass) {
  const { api } = watchglass;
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
  forgetOnceDeleted(run, incident.id, watchglass);
  return incident;
}

/** A run whose incident is deleted can be saved again. */
function forgetOnceDeleted(run: Run, id: string, { api, subscribe }: Watchglass): void {
  async function check() {
    const { incidents } = incidentsPage.parse(await api("GET", "incidents"));
    if (incidents.some((incident) => incident.id === id)) return;
    stop();
    if (run.incident === id) run.incident = undefined;
  }
  const stop = subscribe((events) => {
    // It fails only as the demo ends.
    if (events.some(({ type }) => type === "incidents.changed")) check().catch(() => undefined);
  });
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
