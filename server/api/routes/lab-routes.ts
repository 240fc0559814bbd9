import type { Hono } from "hono";
import { z } from "zod";
import { incident, listOf, type Incident } from "@/lib/protocol/answers";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import {
  faultActions,
  labScenario,
  labState,
  paces,
  type FaultAction,
  type LabScenario,
  type LabState,
  type Pace,
} from "@/lib/protocol/lab";
import { HttpError } from "../http-error";
import { words } from "../query";
import { route, routes } from "../route";

type Control = "pause" | "resume" | "stop";

/** What the demo hands the server, which knows no more of the lab than this. */
export interface LabControls {
  state(): LabState;
  /** Tells the listener the state, at once and at each change. Returns its own undo. */
  follow(listener: (lab: LabState) => void): () => void;
  scenario(id: string): LabScenario;
  run(id: string, pace: Pace): Promise<void>;
  controls(id: string): Record<Control, () => void>;
  save(id: string, title: string | undefined): Promise<Incident>;
  fault(target: string, action: FaultAction): Promise<void>;
  heal(): Promise<void>;
  setBackground(isOn: boolean): Promise<void>;
}

const oneOf = <const Word extends string>(choices: readonly Word[]) =>
  z.enum(choices, `must be one of ${choices.join(", ")}`);

/** They are mounted without a lab too, so that every server describes the same API. */
export function labRoutes(given: LabControls | undefined): Hono {
  function lab(): LabControls {
    if (given) return given;
    throw new HttpError(404, "there is no lab here: only `watchglass demo` has one");
  }

  const control = (name: Control, summary: string) =>
    route({
      summary,
      answer: labScenario,
      handle({ id }) {
        lab().controls(id)[name]();
        return lab().scenario(id);
      },
    });
  const thenState = (work: Promise<void>) => work.then(() => lab().state());

  return routes("Lab (only under demo)", {
    "GET /lab": route({
      summary: "Scenarios and faults",
      answer: labState,
      handle: () => lab().state(),
    }),
    "GET /lab/scenarios": route({
      summary: "The scenarios",
      answer: listOf("scenarios", labScenario),
      handle: () => ({ scenarios: lab().state().scenarios }),
    }),
    "GET /lab/scenarios/:id": route({
      summary: "One scenario, with its last run",
      answer: labScenario,
      handle: ({ id }) => lab().scenario(id),
    }),
    "POST /lab/scenarios/:id/run": route({
      summary: "Start a run",
      body: z.strictObject({ pace: oneOf(paces).default("narrated") }).prefault({}),
      answer: labScenario,
      status: 202,
      async handle({ id, body }) {
        await lab().run(id, body.pace);
        return lab().scenario(id);
      },
    }),
    "POST /lab/scenarios/:id/pause": control("pause", "Pause after this step"),
    "POST /lab/scenarios/:id/resume": control("resume", "Go on to the next step"),
    "POST /lab/scenarios/:id/stop": control("stop", "Stop the run"),
    "POST /lab/scenarios/:id/save": route({
      summary: "Save the run as an incident",
      body: z.strictObject({ title: words(INCIDENT_LIMITS.titleLength).optional() }).prefault({}),
      answer: incident,
      status: 201,
      handle: ({ id, body }) => lab().save(id, body.title),
    }),
    "POST /lab/faults": route({
      summary: "Make one fault",
      body: z.strictObject({ target: z.string("is required"), action: oneOf(faultActions) }),
      answer: labState,
      handle: ({ body }) => thenState(lab().fault(body.target, body.action)),
    }),
    "DELETE /lab/faults": route({
      summary: "Heal everything",
      answer: labState,
      handle: () => thenState(lab().heal()),
    }),
    "PUT /lab/background": route({
      summary: "Turn the background faults on or off",
      body: z.strictObject({ on: z.boolean("must be true or false") }),
      answer: labState,
      handle: ({ body }) => thenState(lab().setBackground(body.on)),
    }),
  });
}
