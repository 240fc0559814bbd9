import { z } from "zod";
import { labelMap } from "../model/labels";
import { count, time } from "../model/fields";
import { alertRules } from "./rules";
import type { Silence } from "./silence";

export const alertKinds = alertRules.map(({ kind }) => kind);
export type AlertKind = string;
export const alertKind = z.enum(alertKinds, `must be one of ${alertKinds.join(", ")}`);

export const receiverTypes = ["webhook", "slack", "alertmanager", "pagerduty", "teams"] as const;
export type ReceiverType = (typeof receiverTypes)[number];

/** One spell of one kind of trouble in one subject. */
export const alertSchema = z.object({
  kind: alertKind,
  /** The id of a node, upstream, watch or cluster, or `history`. */
  subject: z.string(),
  /** The subject as people know it. */
  name: z.string(),
  /** What was wrong when it was last seen failing. */
  reason: z.string(),
  /** The id of its problem in `GET /health`. The alerts of one address have the same. */
  problem: z.string().optional(),
  /** Set for a node: its address, and its upstream's name. */
  node: z.object({ address: z.string(), upstream: z.string() }).optional(),
  /** Its subject's labels, with its `cluster`, `source` and `upstream`. */
  labels: labelMap.optional(),
  runbook: z.string().optional(),
  /** What followed from it when it was last seen failing, in words. */
  explains: z.string().optional(),
  /** What was wrong when it fired. That is its `reason` again once it has ended. */
  cause: z.string().optional(),
  /** When its fault was first found. */
  since: time,
  /** When the failures began that led to its fault, if they had a threshold to pass first. */
  firstSeen: time.optional(),
  /** Absent while it is pending. */
  firedAt: time.optional(),
  /** Why it is not seen failing at this moment, although it has not ended. */
  doubt: z.string().optional(),
  /** `removed` is no recovery: the subject is gone, or is no longer looked at. */
  ended: z.object({ at: time, how: z.enum(["recovered", "removed"]), why: z.string() }).optional(),
});
export type Alert = z.infer<typeof alertSchema>;

/** All that routes an alert, or silences it. */
export type Routed = Pick<Alert, "kind" | "subject"> & Partial<Pick<Alert, "name" | "labels">>;

export function alertId({ kind, subject }: Pick<Alert, "kind" | "subject">): string {
  return `${kind}:${subject}`;
}

/** One receiver is not sent an alert, because it is told of the cause. */
export const heldBack = z.object({
  receiver: z.string(),
  by: z.object({
    kind: alertKind,
    subject: z.string(),
    name: z.string(),
    /** A cause is `coming` while its threshold runs. Once it has `gone`, the alert is sent if it lasts. */
    is: z.enum(["coming", "firing", "gone"]),
  }),
});
export type HeldBack = z.infer<typeof heldBack>;

export const alertStates = ["firing", "pending", "silenced"] as const;
export type AlertState = (typeof alertStates)[number];

export interface ListedAlert extends Alert {
  state: AlertState;
  /** The id of the silence that covers it for longest. */
  silence?: string;
  /** There are receivers, and none of them takes it. */
  unrouted?: boolean;
  /** Set for a firing alert that is held back from at least one receiver. */
  heldBack?: { from: HeldBack[]; fromAll: boolean };
}

/** A receiver or the heartbeat's URL. It holds no address and no header, since those are secrets. */
export interface ReceiverStatus {
  name: string;
  type: ReceiverType | "heartbeat";
  /** Deliveries and failed attempts since the server started. */
  sent: number;
  failed: number;
  /** Firings and resolutions that it has yet to be told. */
  queued: number;
  /** Resolutions that it will never be told, because too many were waiting. */
  dropped: number;
  deliveredAt?: string;
  /** Set until a delivery succeeds. `retryAt` is the earliest that anything is sent again. */
  failure?: { since: string; error: string; retryAt: string };
  /** Whether its last delivery failed, and something is still waiting to be sent to it. */
  retrying: boolean;
}

/** The answer of `GET /alerts`. */
export interface AlertReport {
  /** Whether the config has an `alerts` section. Without one, nothing is judged. */
  enabled: boolean;
  counts: Record<AlertState, number>;
  /** How many of those that fire are held back from every receiver that takes them. */
  heldBack: number;
  /** The gravest of each state: it may hold fewer than `counts` says. */
  alerts: ListedAlert[];
  silences: Silence[];
  receivers: ReceiverStatus[];
  /** Why what has been sent cannot be written down, so that a restart would send it again. */
  unsaved?: string;
  /** Set under a label selector: how many alerts it leaves out. */
  elsewhere?: number;
}

/** The answer of `POST /receivers/NAME/test`. */
export const testResult = z.object({ delivered: z.boolean(), error: z.string().optional() });
export type TestResult = z.infer<typeof testResult>;

/** The answer of `GET /silences/matches`: how many things, and the first few. */
export const silenceMatches = z.object({ count, names: z.array(z.string()) });
export type SilenceMatches = z.infer<typeof silenceMatches>;
