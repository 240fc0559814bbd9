import { z } from "zod";
import { embedToken, session } from "@/lib/protocol/access";
import { silenceSchema } from "@/lib/alerts/silence";
import { card, cardRange } from "@/lib/protocol/cards/card";
import { snapshotSchema } from "@/lib/core/snapshot-schema";
import { note } from "@/lib/protocol/note";
import { waitSchema } from "@/lib/kinds/wait/wait";
import { mintRequest, signInRequest } from "../access/access-routes";
import { silenceDraft, silenceEnding } from "../routes/alert-routes";
import { incidentToSave } from "../routes/incident-routes";
import { noteDraft } from "../routes/note-routes";
import { openRange, range } from "../query";
import * as queries from "../routes/recording-routes";
import * as lab from "@/lab/demo/lab-requests";
import { optionsQuery } from "../routes/timeline-routes";
import { waitRequest } from "@/server/sources/waits/wait-request";
import * as answers from "./answers";

export interface Operation {
  summary: string;
  /** The route parses its query and body with these very schemas. Text is a media type. */
  query?: z.ZodObject;
  body?: z.ZodType | string;
  /** Absent for 204. */
  answer?: z.ZodType | string;
  /** In place of 200. */
  status?: number;
}

/** By method and path, as in `GET /state`. */
type Operations = Record<string, Operation>;

const INCIDENT_FILE = "application/gzip";
const listOf = (name: string, item: z.ZodType) => z.object({ [name]: z.array(item) });

/** An incident has ends of its own, so there a range may be left out. */
function recording(wanted: z.ZodObject): Operations {
  const timeline = z.object({ ...wanted.shape, ...optionsQuery.shape });
  return {
    "GET /state": {
      summary: "The state, now or at a moment",
      query: queries.stateQuery,
      answer: snapshotSchema,
    },
    "GET /extent": { summary: "The moments that can be asked for", answer: answers.extent },
    "GET /events": {
      summary: "Events, in order",
      query: queries.eventsQuery,
      answer: answers.eventsPage,
    },
    "GET /objects": {
      summary: "A page of a watch's objects",
      query: queries.objectsQuery,
      answer: answers.objectsPage,
    },
    "GET /series": {
      summary: "The points of a chart",
      query: queries.seriesQuery,
      answer: answers.seriesPage,
    },
    "GET /notes": { summary: "Notes", query: openRange, answer: listOf("notes", note) },
    "GET /export": {
      summary: "A range as an incident file",
      query: z.object({ ...wanted.shape, ...queries.titleQuery.shape }),
      answer: INCIDENT_FILE,
    },
    "GET /timeline": {
      summary: "Lanes, entries and suggested incidents",
      query: timeline,
      answer: answers.timeline,
    },
    "GET /timeline.md": {
      summary: "The timeline for a postmortem",
      query: timeline,
      answer: "text/markdown",
    },
    "GET /timeline.csv": {
      summary: "The timeline for a spreadsheet",
      query: timeline,
      answer: "text/csv",
    },
  };
}

const notes: Operations = {
  "POST /notes": { summary: "Write a note", body: noteDraft, answer: note, status: 201 },
  "PUT /notes/{id}": { summary: "Change a note", body: noteDraft, answer: note },
  "DELETE /notes/{id}": { summary: "Delete a note" },
};

const incidents: Operations = {
  "GET /incidents": { summary: "Saved, imported and lab incidents", answer: answers.incidentsPage },
  "POST /incidents": {
    summary: "Import an incident file",
    body: INCIDENT_FILE,
    answer: answers.incident,
    status: 201,
  },
  "POST /incidents/save": {
    summary: "Save a range as an incident",
    body: incidentToSave,
    answer: answers.incident,
    status: 201,
  },
  "GET /incidents/{id}": { summary: "One incident", answer: answers.incident },
  "DELETE /incidents/{id}": { summary: "Delete an incident" },
  ...under("/incidents/{id}", recording(openRange)),
};

const waits: Operations = {
  "GET /waits": { summary: "Running and ended waits", answer: listOf("waits", waitSchema) },
  "POST /waits": { summary: "Start a wait", body: waitRequest, answer: waitSchema, status: 201 },
  "GET /waits/{id}": { summary: "One wait", answer: waitSchema },
  "DELETE /waits/{id}": { summary: "Cancel a wait", answer: waitSchema },
};

const alerts: Operations = {
  "GET /alerts": { summary: "Alerts, silences and receivers", answer: answers.alertReport },
  "GET /silences": { summary: "Silences", answer: listOf("silences", silenceSchema) },
  "POST /silences": {
    summary: "Silence alerts",
    body: silenceDraft,
    answer: silenceSchema,
    status: 201,
  },
  "POST /silences/{id}/end": {
    summary: "End a silence early",
    body: silenceEnding,
    answer: silenceSchema,
  },
};

const access: Operations = {
  "GET /session": { summary: "Who the caller is", answer: session },
  "POST /session": { summary: "Sign in with the token, for a cookie", body: signInRequest },
  "DELETE /session": { summary: "Sign out" },
  "GET /embed-tokens": {
    summary: "Embed tokens, without their secrets",
    answer: listOf("tokens", embedToken),
  },
  "POST /embed-tokens": {
    summary: "Mint an embed token, whose secret is told only here",
    body: mintRequest,
    answer: embedToken.extend({ token: z.string() }),
    status: 201,
  },
  "DELETE /embed-tokens/{id}": { summary: "Revoke an embed token" },
  "GET /card/timeline": {
    summary: "The lanes of a timeline card",
    query: z.object({ range: cardRange, card: z.literal("timeline"), q: card.shape.q }).partial(),
    answer: answers.cardTimeline,
  },
};

const { labScenario, labState } = answers;
const labOperations: Operations = {
  "GET /lab": { summary: "Scenarios and faults", answer: labState },
  "GET /lab/scenarios": { summary: "The scenarios", answer: listOf("scenarios", labScenario) },
  "GET /lab/scenarios/{id}": { summary: "One scenario, with its last run", answer: labScenario },
  "POST /lab/scenarios/{id}/run": {
    summary: "Start a run",
    body: lab.toRun,
    answer: labScenario,
    status: 202,
  },
  "POST /lab/scenarios/{id}/pause": { summary: "Pause after this step", answer: labScenario },
  "POST /lab/scenarios/{id}/resume": { summary: "Go on to the next step", answer: labScenario },
  "POST /lab/scenarios/{id}/stop": { summary: "Stop the run", answer: labScenario },
  "POST /lab/scenarios/{id}/save": {
    summary: "Save the run as an incident",
    body: lab.toSave,
    answer: answers.incident,
    status: 201,
  },
  "POST /lab/faults": { summary: "Make one fault", body: lab.fault, answer: labState },
  "DELETE /lab/faults": { summary: "Heal everything", answer: labState },
  "PUT /lab/background": {
    summary: "Turn the background faults on or off",
    body: lab.background,
    answer: labState,
  },
};

const API = "/api/v1";

/** Every route, by the tag that it is listed under. */
export const operations: Record<string, Operations> = {
  "State and history": under(API, { ...recording(range), ...notes }),
  Incidents: under(API, incidents),
  Waits: under(API, waits),
  Alerts: under(API, alerts),
  "Access and cards": under(API, access),
  "Lab (only under demo)": under(API, labOperations),
  Operations: {
    "GET /livez": { summary: "200 once serving", answer: "text/plain" },
    "GET /readyz": {
      summary: "200 once serving, whatever the state of the sources",
      answer: "text/plain",
    },
    "GET /metrics": { summary: "Prometheus metrics", answer: "text/plain" },
    [`GET ${API}/openapi.json`]: {
      summary: "This document",
      answer: z.object({ openapi: z.string() }),
    },
  },
};

function under(prefix: string, group: Operations): Operations {
  return Object.fromEntries(
    Object.entries(group).map(([line, operation]) => [line.replace(" ", ` ${prefix}`), operation]),
  );
}
