import { z } from "zod";
import { problemId, type Fault, type Unchecked } from "@/lib/model/assessment";
import { time } from "@/lib/model/fields";
import { formatList } from "@/lib/util/format";
import type { Cluster } from "./cluster";

export const LEASES_WATCH = "leases";
export const KARMADA_MANAGER_WATCH = "karmada-manager";
export const KARMADA_AGENTS_WATCH = "karmada-agents";

/** `down` may pass by itself. `refused` and `off` are no trouble, and leave something unchecked. */
const builtInStatus = z.enum(["syncing", "live", "down", "refused", "off"]);
export type BuiltInStatus = z.infer<typeof builtInStatus>;

/** A watch that Watchglass runs for its own checks. */
export const builtInState = z.strictObject({
  status: builtInStatus,
  /** What goes unchecked without it. */
  checks: z.string(),
  target: z.string(),
  error: z.string().optional(),
  /** The RBAC rule that would allow it, and where that belongs. */
  rule: z.string().optional(),
});
export type BuiltInState = z.infer<typeof builtInState>;

export const builtInsById = z.record(z.string(), builtInState.extend({ since: time }));

/** Whether a built-in watch is refused, turned off or not there at all. */
export function isUnchecked(cluster: Cluster | undefined, id: string): boolean {
  const status = cluster?.builtIns?.[id]?.status ?? "off";
  return status === "off" || status === "refused";
}

export function mapBuiltIns(
  { builtIns }: Cluster,
  change: (builtIn: BuiltInState) => Partial<BuiltInState & { since: string }>,
): Cluster["builtIns"] {
  const entries = Object.entries(builtIns ?? {});
  return (
    builtIns && Object.fromEntries(entries.map(([id, was]) => [id, { ...was, ...change(was) }]))
  );
}

/** The problems of a cluster as a whole, which explain whatever goes wrong inside it. */
export function clusterTrouble(cluster: string): string[] {
  return ["not_ready", "failing_probes", "flapping", "unauthorized", "stale"].map((trouble) =>
    problemId(`cluster_${trouble}`, cluster),
  );
}

/** The problems that explain why something that is judged from a built-in watch is stale. */
export function whyUnheard(cluster: string): string[] {
  return [...clusterTrouble(cluster), problemId("builtin_watch_down", cluster)];
}

export function builtInsDown({ name, builtIns = {} }: Cluster): Fault | undefined {
  const down = Object.values(builtIns).filter(({ status }) => status === "down");
  const [first] = down.sort((a, b) => a.since.localeCompare(b.since));
  if (!first) return undefined;
  const targets = formatList(down.map(({ target }) => target));
  return {
    kind: "builtin_watch_down",
    subject: name,
    title: `the control plane of ${name} is not being heard from`,
    several: "control planes are not being heard from",
    reading: { tone: "stale", label: "Not heard from" },
    reason: `cannot watch ${targets}: ${first.error ?? "the connection was lost"}`,
    since: first.since,
    dependsOn: clusterTrouble(name),
  };
}

export function builtInsUnchecked({ name, builtIns = {} }: Cluster): Unchecked[] {
  return Object.values(builtIns).flatMap(({ status, checks, target, rule }) => {
    const what = `${checks} of ${name}`;
    if (status === "off") {
      const fix = "Remove builtInWatches: false from the cluster.";
      return { what, why: "The built-in watches are turned off.", fix };
    }
    if (status !== "refused") return [];
    return rule === undefined
      ? { what, why: `The API server does not serve ${target}.`, fix: "Upgrade Kubernetes." }
      : { what, why: `RBAC does not let us watch ${target}.`, fix: `Add to ${rule}` };
  });
}
