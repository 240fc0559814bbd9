import { constants } from "node:os";
import { GoalError, parseGoals } from "@/lib/kinds/wait/parse-goals";
import type { WaitOutcome, WaitProgress } from "@/lib/kinds/wait/wait";
import { parseDuration } from "../config/duration";
import type { KubeApi } from "../sources/kubernetes/api";
import { kubeApiWith } from "../sources/kubernetes/create-kube-api";
import { CredentialStore } from "../sources/kubernetes/credentials/credential-store";
import { discover } from "../sources/kubernetes/discover";
import { describeSelection, type Selection } from "../sources/kubernetes/kube-source";
import { callerAccess } from "../sources/waits/caller-access";
import type { Ending } from "../sources/waits/goal-tracker";
import { NAMESPACE } from "../sources/waits/run-wait";
import { waitForAll } from "../sources/waits/wait-for-all";
import { Refused } from "../sources/watch/source";
import { readTargets, UsageError, type TargetFlags } from "./wait-targets";

export interface WaitFlags extends TargetFlags {
  for: string[];
  timeout: string;
  ignoreGeneration?: boolean;
  namespace?: string;
  allNamespaces?: boolean;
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
const DISCOVERY_MS = 8000;
const DAY_MS = 86_400_000;

/** Gives the exit code. Only an object that has met its goals is written to standard output. */
export async function waitCommand(words: string[], flags: WaitFlags): Promise<number> {
  const stop = new AbortController();
  const cancel = (name: NodeJS.Signals) => stop.abort(128 + constants.signals[name]);
  process.on("SIGINT", cancel).on("SIGTERM", cancel);
  try {
    return await wait(words, flags, stop.signal);
  } catch (error) {
    // Once the wait runs, a refusal is an outcome. Before that it is a kubeconfig of no use.
    const isUsage = [UsageError, GoalError, Refused].some((type) => error instanceof type);
    if (!isUsage) throw error;
    console.error(printable(`error: ${(error as Error).message}`));
    return USAGE;
  } finally {
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  }
}

async function wait(words: string[], flags: WaitFlags, signal: AbortSignal): Promise<number> {
  const targets = readTargets(words, flags);
  const goals = parseGoals(flags.for);
  const timeoutMs = readTimeout(flags.timeout);
  const caller = await callerAccess(
    { kubeconfig: unlessEmpty(flags.kubeconfig), context: unlessEmpty(flags.context) },
    process.env,
  );
  const namespace = unlessEmpty(flags.namespace) ?? caller.namespace;
  if (!NAMESPACE.test(namespace)) throw new UsageError(`"${namespace}" is not a namespace's name`);
  const credentials = new CredentialStore(caller.access, { showPluginErrors: true });
  await credentials.load();
  await credentials.warmUp(signal);

  const line = (subject: Selection, label: string, text = "") => {
    const isPlain = subject.name !== undefined && !flags.allNamespaces;
    return printable(
      `${describeSelection(isPlain ? { ...subject, namespace: undefined } : subject)} ${label}: ${text}`,
    );
  };
  const onProgress = (subject: Selection, { lastSeen, error }: WaitProgress) => {
    if (timeoutMs > 0)
      console.error(line(subject, error ? "retrying" : "waiting", error ?? lastSeen));
  };
  const onEnding = (subject: Selection, { outcome, detail }: Ending) => {
    const isLost = outcome === "absent" && subject.name !== undefined;
    const hint = isLost ? ` (the namespace, if it has one, is ${namespace})` : "";
    if (outcome === "met") console.log(line(subject, "condition met", detail));
    else
      console.error(
        `error: ${line(subject, outcome === "timedOut" ? "timed out" : outcome, detail + hint)}`,
      );
  };

  const api = kubeApiWith(credentials);
  try {
    const selections = targets.map((target) => ({
      ...target,
      namespace: flags.allNamespaces ? undefined : namespace,
    }));
    if (flags.allNamespaces) await refuseNamespacedNames(api, selections, signal);
    const { ignoreGeneration } = flags;
    const options = { api, selections, goals, ignoreGeneration, timeoutMs, onProgress, onEnding };
    const outcome = await waitForAll(options, signal);
    return outcome === "cancelled" ? Number(signal.reason) : EXIT_CODES[outcome];
  } finally {
    api.close();
  }
}

/** As with kubectl, `-n "$UNSET"` is the same as no flag. */
function unlessEmpty(flag: string | undefined): string | undefined {
  return flag === "" ? undefined : flag;
}

/** One name may stand for an object in each namespace, so kubectl refuses it with -A. */
async function refuseNamespacedNames(api: KubeApi, selections: Selection[], signal: AbortSignal) {
  const named = new Set(selections.filter(({ name }) => name).map(({ resource }) => resource));
  for (const resource of named) {
    const { namespaced } = await discover(api, resource, { signal, patienceMs: DISCOVERY_MS });
    if (namespaced)
      throw new UsageError(`${resource} cannot be found by name across all namespaces`);
  }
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
