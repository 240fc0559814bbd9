import { z } from "zod";
import { count, time } from "./model";

/** The schema of one type of event. */
export function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ seq: count, at: time, type: z.literal(type), ...shape });
}
