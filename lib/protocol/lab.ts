import type { Tone } from "../model/assessment";
import type { Place } from "../model/place";
import type { LaneKind } from "../timeline/timeline";

export const scenarioIds = ["forgotten-node", "silent-watch", "false-offline"] as const;
export type ScenarioId = (typeof scenarioIds)[number];

/** `narrated` leaves time to read each step aloud, `quick` hardly any, and `manual` waits to be told. */
export const paces = ["narrated", "quick", "manual"] as const;
export type Pace = (typeof paces)[number];

export type Side = "naive" | "ours";

export interface Narration {
  title: string;
  /** What is being done. */
  doing: string;
  lookAt: string;
  why: string;
}

/** What there is to say of a scenario before it runs. */
export interface ScenarioOutline {
  id: ScenarioId;
  title: string;
  summary: string;
  /** What each side is, in a sentence. A model says here that it is one. */
  sides: Record<Side, string>;
  steps: Narration[];
  /** The timeline's lanes in which it shows, by how their names begin. */
  lanes: { kind: LaneKind; prefix: string }[];
}

/** Something counted or timed in this run. It has no `value` until it has been. */
export interface Figure {
  value?: number;
  /** The value in words, such as "41 of 200 requests". */
  text: string;
  tone: Tone;
}

/** One question, put to both sides. */
export interface Comparison extends Record<Side, Figure> {
  id: string;
  question: string;
}

/** How many there were of each kind of thing, in each second from the start of the run. */
export interface Tally {
  /** Absent for what both sides share. */
  side?: Side;
  title: string;
  kinds: { name: string; tone: Tone; counts: number[] }[];
}

export interface LabRun {
  id: string;
  status: "running" | "done" | "failed" | "stopped";
  /** While it is running. A pause that is asked for begins when the present step ends. */
  phase?: "preparing" | "playing" | "pausing" | "paused" | "tidying";
  pace: Pace;
  startedAt: string;
  endedAt?: string;
  error?: string;
  /** The steps begun so far: when, when its effect was seen, and where the dashboard shows it. */
  steps: { at: string; seenAt?: string; place?: Place }[];
  comparisons: Comparison[];
  tallies: Tally[];
  /** The incident that it was saved as. */
  incident?: string;
}

export interface LabScenario extends ScenarioOutline {
  status: "idle" | "running" | "done" | "failed";
  /** The latest. */
  run?: LabRun;
}

export const faultActions = [
  "kill",
  "slow",
  "revive",
  "cut",
  "silence",
  "heal",
  "compact",
  "snapshot",
  "restore",
  "drain",
  "stop",
  "start",
] as const;
export type FaultAction = (typeof faultActions)[number];

/** A part of the lab that can be broken by hand. */
export interface FaultTarget {
  id: string;
  kind: "node" | "link" | "etcd" | "api-server";
  /** What it belongs to: an upstream, a source or a cluster. */
  group: string;
  name: string;
  /** What the lab has done to it, which Watchglass may not have seen yet. */
  condition: { label: string; isBroken: boolean };
  actions: { action: FaultAction; isPossible: boolean }[];
}

/** `GET /api/v1/lab`, and the socket's `lab` message. None of it is an event, and none is recorded. */
export interface LabState {
  scenarios: LabScenario[];
  targets: FaultTarget[];
  /** `paused` while a scenario runs. `off` by choice, or since a fault was made by hand. */
  background: "on" | "paused" | "off";
}
