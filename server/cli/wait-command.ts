import { constants } from "node:os";
import { GoalError, parseGoals } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome, WaitProgress } from "@/lib/kinds/wait/wait";
import { parseDuration } from "../config/duration";
import { kubeApiWith } from "../sources/kubernetes/create-kube-api";
import { CredentialStore } from "../sources/kubernetes/credentials/credential-store";
import { callerAccess } from "../sources/waits/caller-access";
import { NAMESPACE, OBJECT_NAME, RESOURCE, runWait } from "../sources/waits/run-wait";
import { Refused } from "../sources/watch/source";

export interface WaitFlags {
  for: string[];
  timeout: string;
  namespace?: string;
  kubeconfig?: string;
  context?: string;
}

const USAGE = 2;
const EXIT_CODES: Record<Exclude<WaitOutcome, "cancelled">, number> = {
  met: 0,
  timedOut: 1,
  failed: 1,
  interrupted: 1,
  invalid: USAGE,
  deleted: 3,
  replaced: 3,
  absent: 3,
  refused: 4,
};
const DAY_MS = 86_400_000;

class UsageError extends Error {}

/** Gives the exit code. Only a wait that is met writes to standard output. */
export async function waitCommand(words: string[], flags: WaitFlags): Promise<number> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => stop.abort(128 + constants.signals[name]));
  }
  try {
    return await wait(words, flags, stop.signal);
  } catch (error) {
    // Once the wait runs, a refusal is an outcome. Before that it is a kubeconfig of no use.
    const isUsage = [UsageError, GoalError, Refused].some((type) => error instanceof type);
    if (!isUsage) throw error;
    console.error(printable(`error: ${(error as Error).message}`));
    return USAGE;
  }
}

async function wait(words: string[], flags: WaitFlags, signal: AbortSignal): Promise<number> {
  const { resource, name } = readTarget(words);
  const goals = parseGoals(flags.for);
  const timeoutMs = readTimeout(flags.timeout);
  const caller = await callerAccess(flags, process.env);
  // As with kubectl, `-n ""` is the same as no flag.
  const namespace =
    flags.namespace === "" ? caller.namespace : (flags.namespace ?? caller.namespace);
  if (!NAMESPACE.test(namespace)) throw new UsageError(`"${namespace}" is not a namespace's name`);
  const credentials = new CredentialStore(caller.access, { showPluginErrors: true });
  await credentials.load();
  await credentials.warmUp(signal);

  const line = (label: string, text = "") => printable(`${resource}/${name} ${label}: ${text}`);
  const onProgress = ({ lastSeen, error }: WaitProgress) => {
    if (timeoutMs > 0) console.error(line(error ? "retrying" : "waiting", error ?? lastSeen));
  };
  const api = kubeApiWith(credentials);
  const selection = { resource, namespace, name };
  const { outcome, detail } = await runWait(
    { api, selection, goals, timeoutMs, onProgress },
    signal,
  );
  api.close();

  if (outcome === "met") console.log(line("condition met", detail));
  else {
    const hint = outcome === "absent" ? ` (the namespace, if it has one, is ${namespace})` : "";
    console.error(`error: ${line(outcome === "timedOut" ? "timed out" : outcome, detail + hint)}`);
  }
  return outcome === "cancelled" ? Number(signal.reason) : EXIT_CODES[outcome];
}

/** kubectl takes `deploy/web` and `deploy web` alike. */
function readTarget(words: string[]): { resource: string; name: string } {
  const [resource = "", name = "", ...more] = words.flatMap((word) => word.split("/"));
  if (more.length === 0 && RESOURCE.test(resource) && OBJECT_NAME.test(name)) {
    return { resource, name };
  }
  throw new UsageError(`"${words.join(" ")}" is not one RESOURCE/NAME, such as deployment/web`);
}

/** As in kubectl, a negative timeout is a week. A timer cannot hold 25 days. */
function readTimeout(text: string): number {
  const ms = parseDuration(text.replace(/^-/, ""));
  if (ms !== undefined && ms > 0 && text.startsWith("-")) return 7 * DAY_MS;
  if (ms !== undefined && ms <= 24 * DAY_MS) return ms;
  throw new UsageError("--timeout must be 0 or a duration of up to 24d, such as 30s or 1m30s");
}

/** An object's words may hold control characters, which a terminal would obey. */
function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
