import { z } from "zod";
import { event } from "../event-shape";

export interface Wait {
  id: string;
}

const wait = z.string();

export const waitEvents = [
  event("wait.started", { wait }),
  event("wait.observed", { wait }),
  event("wait.ended", { wait }),
] as const;
