import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { splitKey } from "@/lib/kinds/wait/split-key";
import { WAIT_LIMITS, type Wait } from "@/lib/kinds/wait/wait";
import { MEMBERS_WATCH, type ClusterConfig, type WatchConfig } from "@/server/config/config";
import { messageOf, Refusal } from "@/server/util/errors";
import { onAbort } from "@/server/util/signals";
import type { SourceContext } from "../context";
import { MEMBERS } from "../karmada/read-member";
import type { KubeApi } from "../kubernetes/api";
import { describeSelection } from "../kubernetes/kube-source";
import { allowedFields, allowedGoals } from "./allowed-fields";
import { GoalTracker, type Ending } from "./goal-tracker";
import { runWait, type WaitOptions } from "./run-wait";

type WaitRequest = Pick<Wait, "watch" | "key" | "for"> & { timeout: number };

/** A watch of the config. The waits that start from it can reach nothing that it does not. */
interface Scope {
  cluster: string;
  watch: WatchConfig;
}

interface Running {
  subject: Pick<Wait, "watch" | "key" | "for">;
  scope: Scope;
  stop: AbortController;
}

/** The waits that run on the server's own credentials. Each one that starts is said to end. */
export class ServerWaits {
  private scopes = new Map<string, Scope>();
  private readonly running = new Map<string, Running>();

  constructor(
    private readonly context: Pick<SourceContext, "reporter" | "state" | "apis" | "signal">,
  ) {
    onAbort(context.signal, () => {
      for (const id of this.running.keys()) this.interrupt(id, "Watchglass was stopped");
    });
  }

  /** Takes a new config. A wait goes on as long as its watch selects what it did. */
  configure(clusters: readonly ClusterConfig[]): void {
    this.scopes = scopesOf(clusters);
    for (const [id, { subject, scope }] of this.running) {
      if (isDeepStrictEqual(scope, this.scopes.get(subject.watch))) continue;
      this.interrupt(id, "a reload of the config changed or removed its watch");
    }
  }

  /** Newest first. */
  list(): Wait[] {
    const waits = [...this.context.state().waits.values()];
    return waits.reverse().sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  get(id: string): Wait {
    const wait = this.context.state().waits.get(id);
    if (wait) return wait;
    const kept = `only the last ${WAIT_LIMITS.ended} that ended are kept`;
    throw new Refusal("not-found", `there is no wait "${id}"; ${kept}`);
  }

  start({ timeout: timeoutMs, ...subject }: WaitRequest): Wait {
    const { reporter, signal } = this.context;
    const scope = this.scopes.get(subject.watch);
    if (!scope) throw new Refusal("not-found", `there is no Kubernetes watch "${subject.watch}"`);
    const selection = narrow(scope.watch, subject.key);
    const goals = allowedGoals(subject.for);
    if (signal.aborted) throw new Refusal("unavailable", "Watchglass is shutting down");
    if (this.running.size >= WAIT_LIMITS.running) {
      throw new Refusal(
        "busy",
        `${WAIT_LIMITS.running} waits are running: cancel one, or try later`,
      );
    }

    const id = randomUUID();
    const stop = new AbortController();
    this.running.set(id, { subject, scope, stop });
    reporter.emit({ type: "wait.started", wait: id, ...subject, timeoutMs });
    const selector = [selection.labelSelector, selection.fieldSelector].filter(Boolean).join();
    const options: WaitOptions = {
      api: this.apiFor(id, scope.cluster),
      selection,
      tracker: new GoalTracker({ goals, key: subject.key, selector, view: allowedFields }),
      timeoutMs,
      onProgress: (progress) => reporter.emit({ type: "wait.observed", wait: id, ...progress }),
    };
    runWait(options, stop.signal).then(
      (ending) => this.end(id, ending),
      (error: unknown) => this.end(id, { outcome: "failed", detail: messageOf(error) }),
    );
    return this.get(id);
  }

  /** A wait that has ended keeps its outcome. */
  cancel(id: string): Wait {
    this.end(id, { outcome: "cancelled", detail: "it was cancelled" });
    return this.get(id);
  }

  /**
   * A reload gives a changed cluster a new client, and the wait resumes through that one. On
   * another API server its cursor would mean nothing, and its object would look deleted.
   */
  private apiFor(id: string, cluster: string): KubeApi {
    let server: string | undefined;
    const get: KubeApi["get"] = async (path, options) => {
      const api = this.context.apis.get(cluster);
      if (!api) throw new Error(`cluster ${cluster} is being restarted`);
      const response = await api.get(path, options);
      server ??= api.server;
      if (api.server === server) return response;
      response.destroy();
      this.interrupt(id, `cluster ${cluster} now has another API server`);
      throw options.signal.reason;
    };
    return { server, get, close: () => undefined };
  }

  private interrupt(id: string, detail: string): void {
    this.end(id, { outcome: "interrupted", detail });
  }

  private end(id: string, ending: Ending): void {
    const wait = this.running.get(id);
    if (!wait) return;
    this.running.delete(id);
    wait.stop.abort();
    this.context.reporter.emit({ type: "wait.ended", wait: id, ...wait.subject, ...ending });
  }
}

function scopesOf(clusters: readonly ClusterConfig[]): Map<string, Scope> {
  return new Map(
    clusters.flatMap(({ name: cluster, karmada, watch: watches }) =>
      [...watches, ...(karmada ? [{ id: MEMBERS_WATCH, ...MEMBERS }] : [])].map(
        (watch) => [`${cluster}/${watch.id}`, { cluster, watch }] as const,
      ),
    ),
  );
}

/** The watch's own selection, selectors included, cut down to one object. */
function narrow(watch: WatchConfig, key: string): WaitOptions["selection"] {
  const { namespace = watch.namespace, name } = splitKey(key);
  if (namespace !== (watch.namespace ?? namespace) || name !== (watch.name ?? name)) {
    throw new Refusal(
      "forbidden",
      `${key} is outside the watch, which holds ${describeSelection(watch)}`,
    );
  }
  return { ...watch, namespace, name };
}
