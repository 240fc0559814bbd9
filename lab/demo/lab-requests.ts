import { z } from "zod";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import { faultActions, paces } from "@/lib/protocol/lab";
import { words } from "@/server/api/query";

const oneOf = <const Word extends string>(choices: readonly Word[]) =>
  z.enum(choices, `must be one of ${choices.join(", ")}`);

export const toRun = z.strictObject({ pace: oneOf(paces).default("narrated") }).prefault({});
export const toSave = z
  .strictObject({ title: words(INCIDENT_LIMITS.titleLength).optional() })
  .prefault({});
export const fault = z.strictObject({
  target: z.string("is required"),
  action: oneOf(faultActions),
});
export const background = z.strictObject({ on: z.boolean("must be true or false") });
