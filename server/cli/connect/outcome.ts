import { Misconfigured } from "@/server/sources/kubernetes/api";
import { Refused, type Cursor, type Source } from "@/server/sources/watch/source";
import { messageOf } from "@/server/util/errors";
import { deadline, scoped } from "@/server/util/signals";

/** Longer than any adapter's own patience with a silent server, so that its words come first. */
const LIMIT_MS = 15_000;

export type Fault =
  | "TLS"
  | "credentials"
  | "kubeconfig"
  | "RBAC"
  | "unreachable"
  | "unknown resource"
  | "invalid"
  | "not ready"
  | "denied";

/** One line of `check --connect`. */
export interface Outcome {
  subject: string;
  /** Absent when all is well. */
  fault?: Fault;
  /** It only leaves something unchecked, so it fails no check. */
  optional?: boolean;
  detail: string;
  /** The rule or permission that is missing. */
  advice?: string;
}

export type Result = Omit<Outcome, "subject">;

const FAULTS: Record<Refused["reason"], Fault> = {
  tls: "TLS",
  credentials: "credentials",
  permission: "RBAC",
  "not-found": "unknown resource",
  invalid: "invalid",
};

/** `grant` says what would allow a request that was forbidden. */
export function failure(error: unknown, grant?: string): Result {
  if (error instanceof Misconfigured) return { fault: "kubeconfig", detail: error.message };
  const fault = error instanceof Refused ? FAULTS[error.reason] : "unreachable";
  return { fault, detail: messageOf(error), advice: fault === "RBAC" ? grant : undefined };
}

/** Runs one try within the time limit, and lets go of all that it opened. It never rejects. */
export async function attempt(
  subject: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Outcome> {
  const result = await scoped(signal, (scope) => {
    deadline(scope, LIMIT_MS, `no result within ${LIMIT_MS / 1000} s`);
    return work(scope.signal);
  }).catch((error: unknown) => failure(error));
  return { subject, ...result };
}

/** A source may accept a watch, and cancel it with its next message. */
const HOLD_MS = 500;

/** Resolves once a watch has been accepted and has stayed open for a moment. */
export function tryWatch<Value>(source: Source<Value>, from: Cursor, signal: AbortSignal) {
  return scoped(signal, (scope) => {
    return new Promise<void>((resolve, reject) => {
      const ignore = () => undefined;
      const opened = () => setTimeout(resolve, HOLD_MS);
      const sink = { opened, confirmed: ignore, receiving: ignore, advanced: ignore };
      const endedAtOnce = () => reject(new Error("the watch was closed as soon as it was opened"));
      source.watch(from, sink, scope.signal).then(endedAtOnce, reject);
    });
  });
}
