import type { BuiltInState, BuiltInStatus } from "@/lib/kinds/cluster/built-in";
import type { ClusterConfig } from "@/server/config/config";
import type { Reporter } from "@/server/recorder/reporter";
import { pause, scoped } from "@/server/util/signals";
import type { SourceContext } from "../../context";
import { Refused, type Consumer, type Item } from "../../watch/source";
import { WatchLoop } from "../../watch/watch-loop";
import type { KubeApi } from "../api";
import { describeSelection, KubeSource, type KubeObject, type Selection } from "../kube-source";
import { rbacRule } from "../rbac-rule";

/** Each refusal is a line in somebody's audit log, so the pause after one doubles up to the most. */
const REFUSED_PAUSE = { firstMs: 1000, mostMs: 5 * 60_000 };
/** An API server that is starting refuses everyone, until it has read its RBAC rules. */
const REFUSALS_DOUBTED = 3;
/** Every cluster pays for these, so they take the longest that still finds a dead link in time. */
const STREAM_SECONDS = 22;

/**
 * A watch that Watchglass needs for its own checks. It is no row of `watches`, and its objects and
 * their changes are not recorded: its consumer emits what matters. Its status is in the cluster's
 * row, under `builtIns`, and whatever is judged from it is stale unless that is `live`.
 */
export interface BuiltIn {
  id: string;
  /** What goes unchecked without it, to be followed by "of CLUSTER". */
  checks: string;
  /** Its `resource` is `PLURAL.GROUP`, or `PLURAL` in the core group, as an RBAC rule has them. */
  selection: Selection;
  /** Called once as the cluster starts, even if the watch is turned off. */
  consumer(context: BuiltInContext): BuiltInConsumer<unknown>;
}

interface ClusterContext extends Pick<SourceContext, "reporter" | "state" | "signal"> {
  observer: Pick<SourceContext["observer"], "lostMs">;
  config: ClusterConfig;
  api: KubeApi;
}

export interface BuiltInContext extends ClusterContext {
  id: string;
  /** Reads the selection afresh, beside the watch. */
  list: (signal: AbortSignal) => Promise<Item<KubeObject>[]>;
}

export interface BuiltInConsumer<Digest = KubeObject> extends Consumer<KubeObject, Digest> {
  /** Told of each status, just after the cluster's row. Its kind may follow `cluster.builtin` instead. */
  statusIs?(status: BuiltInStatus): void;
}

/** Runs a cluster's built-in watches until the signal aborts. Its row must exist by now. */
export async function runBuiltIns(builtIns: BuiltIn[], context: ClusterContext): Promise<void> {
  const { name: cluster } = context.config;
  for (const id of Object.keys(context.state().clusters.get(cluster)?.builtIns ?? {})) {
    const isWanted = builtIns.some((builtIn) => builtIn.id === id);
    if (!isWanted) context.reporter.emit({ type: "cluster.builtin", cluster, id });
  }
  await Promise.all(builtIns.map((builtIn) => run(builtIn, context)));
}

function ruleToAdd({ selection }: BuiltIn): string {
  const [plural = "", ...group] = selection.resource.split(".");
  return rbacRule({ plural, group: group.join(".") }, selection, ["list", "watch"]);
}

/** RBAC does not allow it, or the server has no such resource. */
function isRefusal(error: unknown): error is Refused {
  return error instanceof Refused && ["permission", "not-found"].includes(error.reason);
}

async function run(builtIn: BuiltIn, context: ClusterContext): Promise<void> {
  const { id, checks, selection } = builtIn;
  const { config, api, signal } = context;
  const target = describeSelection(selection);
  const source = new KubeSource(api, selection, { streamSeconds: STREAM_SECONDS });
  const list = async (signal: AbortSignal) => (await source.list(signal)).items;
  const consumer = builtIn.consumer({ ...context, id, list });
  let current: BuiltInStatus | undefined;
  let refusals = 0;
  const past = { wasLive: false };

  function report(status: BuiltInStatus, why?: Pick<BuiltInState, "error" | "rule">): void {
    if (status === current) return;
    current = status;
    const state = { status, checks, target, ...why };
    context.reporter.emit({ type: "cluster.builtin", cluster: config.name, id, state });
    consumer.statusIs?.(status);
  }

  const reporter: Reporter = {
    sighted: () => undefined,
    emit(event) {
      if (event.type !== "watch.status") return;
      if (event.to === "live") {
        refusals = 0;
        past.wasLive = true;
        report("live");
      } else if (current !== "refused") {
        report(event.to === "syncing" ? "syncing" : "down", { error: event.error });
      }
    },
  };

  report(config.builtInWatches ? "syncing" : "off");
  const spec = { kind: "kubernetes", target } as const;
  const options = { id, spec, source, consumer, reporter, auditMs: config.audit };
  while (config.builtInWatches && !signal.aborted) {
    try {
      const loop = new WatchLoop({ ...options, givesUpOn: isRefusal });
      await scoped(signal, (scope) => loop.run(scope.signal));
    } catch (error) {
      if (error === signal.reason) return;
      if (!isRefusal(error)) throw error;
      const rule = error.reason === "permission" ? ruleToAdd(builtIn) : undefined;
      const isDoubted = past.wasLive && refusals < REFUSALS_DOUBTED;
      report(isDoubted ? "down" : "refused", { error: error.message, rule });
      await pause(Math.min(REFUSED_PAUSE.firstMs * 2 ** refusals++, REFUSED_PAUSE.mostMs), signal);
    }
  }
}
