import { setTimeout as sleep } from "node:timers/promises";
import type { State } from "@/lib/core/state";
import type { Tone } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import type { Comparison, Narration, ScenarioOutline, Side } from "@/lib/protocol/lab";
import { formatDuration } from "@/lib/util/format";
import type { BatchListener } from "@/server/recorder/recorder";
import type { Sources, World } from "../demo/world";
import type { Teardown } from "../teardown";

/** The running Watchglass as a user has it. There is no way here to write an event. */
export interface Watchglass {
  state: () => State;
  subscribe: (listener: BatchListener) => () => void;
  /** Calls a route under `/api/v1`, and throws the problem if it is refused. */
  api: (method: string, route: string, body?: object) => Promise<unknown>;
  /** Reloads the config with these sources. */
  reload: (sources: Sources) => Promise<void>;
}

/** What a scenario has to work with, for one run. */
export interface Stage {
  world: World;
  watchglass: Watchglass;
  /** Aborts when the run is stopped, fails or ends. */
  signal: AbortSignal;
  /** Runs however the run ends, and must leave the lab as it was found. */
  teardown: Teardown;
  /** Resolves with the first truthy result. The run fails, naming `what`, if none comes in time. */
  until: <Found>(what: string, look: () => Found | Promise<Found>) => Promise<NonNullable<Found>>;
  /** Adds a chart, of one side or of neither. The result counts one thing of a kind, as happening now. */
  tally: <Kind extends string>(
    side: Side | undefined,
    title: string,
    kinds: Record<Kind, Tone>,
  ) => (kind: Kind) => void;
}

interface Step<Setup> extends Narration {
  place?: (setup: Setup) => Place;
  /** Resolves once what the narration describes has been seen. */
  act: (setup: Setup, stage: Stage) => Promise<void>;
}

/** `Setup` is whatever `prepare` starts, and the steps then work on. */
interface Script<Setup> extends Omit<ScenarioOutline, "steps"> {
  prepare: (stage: Stage) => Promise<Setup>;
  steps: Step<Setup>[];
  /** The figures as they stand. It is called several times a second. */
  compare: (setup: Setup) => Comparison[];
}

/** A script whose setup is hidden, so that scenarios of all kinds fit in one list. */
export interface Scenario {
  outline: ScenarioOutline;
  prepare: (stage: Stage) => Promise<{
    steps: { place: Place | undefined; act: () => Promise<void> }[];
    compare: () => Comparison[];
  }>;
}

export function scenario<Setup>({ prepare, steps, compare, ...about }: Script<Setup>): Scenario {
  return {
    outline: { ...about, steps: steps.map(({ place, act, ...narration }) => narration) },
    async prepare(stage) {
      const setup = await prepare(stage);
      return {
        steps: steps.map(({ place, act }) => ({
          place: place?.(setup),
          act: () => act(setup, stage),
        })),
        compare: () => compare(setup),
      };
    },
  };
}

const LOOK_MS = 25;
/** Far more than any step needs, so that only a real failure meets it. */
const PATIENCE_MS = 60_000;

/** Resolves with the first truthy result of `look`, or fails naming what never came. */
export async function until<Found>(
  what: string,
  look: () => Found | Promise<Found>,
  signal: AbortSignal,
  patienceMs = PATIENCE_MS,
): Promise<NonNullable<Found>> {
  const limit = performance.now() + patienceMs;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (performance.now() > limit) {
      throw new Error(`waited ${formatDuration(patienceMs)} in vain for ${what}`);
    }
    await sleep(LOOK_MS, undefined, { signal });
  }
}
