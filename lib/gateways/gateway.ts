import { z } from "zod";
import { event } from "../event-shape";

export interface Gateway {
  id: string;
  /** The etcd source whose config it serves. */
  source?: string;
}

const gateway = z.string();

export const gatewayEvents = [
  event("gateway.status", { gateway }),
  event("gateway.verdicts", { gateway }),
  event("gateway.removed", { gateway }),
] as const;
