import { z } from "zod";
import { tones } from "../model/assessment";
import { count, time } from "../model/fields";
import { laneKinds } from "../timeline/timeline";
import { place } from "./answers";

// The browser imports only the types.

const text = z.string();
const tone = z.enum(tones);

export const scenarioIds = [
  "forgotten-node",
  "silent-watch",
  "false-offline",
  "full-etcd",
  "stale-gateway",
] as const;

/** `narrated` leaves time to read each step aloud, `quick` hardly any, and `manual` waits to be told. */
export const paces = ["narrated", "quick", "manual"] as const;
export type Pace = (typeof paces)[number];

const side = z.enum(["naive", "ours"]);
export type Side = z.infer<typeof side>;

const narration = z.object({ title: text, doing: text, lookAt: text, why: text });
export type Narration = z.infer<typeof narration>;

/** What there is to say of a scenario before it runs. */
const outline = z.object({
  id: z.enum(scenarioIds),
  title: text,
  summary: text,
  /** What each side is, in a sentence. A model says here that it is one. */
  sides: z.record(side, text),
  steps: z.array(narration),
  /** The timeline's lanes in which it shows, by how their names begin. */
  lanes: z.array(z.object({ kind: z.enum(laneKinds), prefix: text })),
});
export type ScenarioOutline = z.infer<typeof outline>;

/**
 * Something counted or timed in this run. It has no `value` until it has been. `text` is the value
 * in words, such as "41 of 200 requests".
 */
const figure = z.object({ value: z.number().optional(), text, tone });
export type Figure = z.infer<typeof figure>;

/** One question, put to both sides. */
const comparison = z.object({ id: text, question: text, naive: figure, ours: figure });
export type Comparison = z.infer<typeof comparison>;

/** How many there were of each kind of thing, in each second from the start of the run. */
const tally = z.object({
  /** Absent for what both sides share. */
  side: side.optional(),
  title: text,
  kinds: z.array(z.object({ name: text, tone, counts: z.array(count) })),
});
export type Tally = z.infer<typeof tally>;

const run = z.object({
  id: text,
  status: z.enum(["running", "done", "failed", "stopped"]),
  /** While it is running. A pause that is asked for begins when the present step ends. */
  phase: z.enum(["preparing", "playing", "pausing", "paused", "tidying"]).optional(),
  pace: z.enum(paces),
  startedAt: time,
  endedAt: time.optional(),
  error: text.optional(),
  /** The steps begun so far: when, when its effect was seen, and where the dashboard shows it. */
  steps: z.array(z.object({ at: time, seenAt: time.optional(), place: place.optional() })),
  comparisons: z.array(comparison),
  tallies: z.array(tally),
  /** The incident that it was saved as. */
  incident: text.optional(),
});
export type LabRun = z.infer<typeof run>;

export const labScenario = outline.extend({
  status: z.enum(["idle", "running", "done", "failed"]),
  /** The latest. */
  run: run.optional(),
});
export type LabScenario = z.infer<typeof labScenario>;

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
  "grow",
  "fill",
  "corrupt",
  "squeeze",
  "crash",
  "add",
  "mistype",
  "expire",
] as const;
export type FaultAction = (typeof faultActions)[number];

/** A part of the lab that can be broken by hand. */
const faultTarget = z.object({
  id: text,
  kind: z.enum(["node", "link", "etcd", "api-server", "controller", "object", "config"]),
  /** What it belongs to: an upstream, a source or a cluster. */
  group: text,
  name: text,
  /** What the lab has done to it, which Watchglass may not have seen yet. */
  condition: z.object({ label: text, isBroken: z.boolean() }),
  actions: z.array(z.object({ action: z.enum(faultActions), isPossible: z.boolean() })),
});
export type FaultTarget = z.infer<typeof faultTarget>;

/** `GET /api/v1/lab`, and the socket's `lab` message. None of it is an event, and none is recorded. */
export const labState = z.object({
  scenarios: z.array(labScenario),
  targets: z.array(faultTarget),
  /** `paused` while a scenario runs. `off` by choice, or since a fault was made by hand. */
  background: z.enum(["on", "paused", "off"]),
});
export type LabState = z.infer<typeof labState>;
