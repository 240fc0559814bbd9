import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { State } from "@/lib/core/state";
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

const LAST_LOOK_MS = 2000;

export type WaitRequest = Pick<Wait, "watch" | "key" | "for"> & { timeout: number };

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
    /** Whether another replica carries them on when this one stops. */
    private readonly isShared = false,
  ) {
    onAbort(context.signal, () => {
      for (const [id, { stop }] of this.running) {
        if (isShared) this.running.delete(id);
        else this.interrupt(id, "Watchglass was stopped");
        stop.abort();
      }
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

  /** Carries on the waits that an earlier leader left running. Call it once its clusters run. */
  resume(now: number): void {
    for (const wait of [...this.context.state().waits.values()]) {
      const { id, watch, key, timeoutMs, outcome, startedAt } = wait;
      if (outcome ?? this.running.has(id)) continue;
      const subject = { watch, key, for: wait.for };
      try {
        this.prepare(subject)(id, timeoutMs, wait, now - Date.parse(startedAt));
      } catch (error) {
        const ending = { outcome: "interrupted", detail: messageOf(error) } as const;
        this.context.reporter.emit({ type: "wait.ended", wait: id, ...subject, ...ending });
      }
    }
  }

  start({ timeout: timeoutMs, ...subject }: WaitRequest): Wait {
    const { reporter, signal, state } = this.context;
    const run = this.prepare(subject);
    if (signal.aborted) throw new Refusal("unavailable", "Watchglass is shutting down");
    if (this.running.size >= WAIT_LIMITS.running) {
      throw new Refusal(
        "busy",
        `${WAIT_LIMITS.running} waits are running: cancel one, or try later`,
      );
    }
    const id = randomUUID();
    reporter.emit({ type: "wait.started", wait: id, ...subject, timeoutMs });
    run(id, timeoutMs);
    return waitIn(state(), id);
  }

  /** A wait that has ended keeps its outcome. */
  cancel(id: string): Wait {
    this.end(id, { outcome: "cancelled", detail: "it was cancelled" });
    return waitIn(this.context.state(), id);
  }

  /** Refuses what may not be waited for, or gives the function that runs the wait. */
  private prepare(subject: Running["subject"]) {
    const scope = this.scopes.get(subject.watch);
    if (!scope) throw new Refusal("not-found", `there is no Kubernetes watch "${subject.watch}"`);
    const selection = narrow(scope.watch, subject.key);
    const goals = allowedGoals(subject.for);
    const selector = [selection.labelSelector, selection.fieldSelector].filter(Boolean).join();

    return (id: string, timeoutMs: number, from?: Wait, ageMs = 0): void => {
      const stop = new AbortController();
      this.running.set(id, { subject, scope, stop });
      const { key } = subject;
      const tracker = new GoalTracker({ goals, key, selector, view: allowedFields, from });
      const options: WaitOptions = {
        api: this.apiFor(id, scope.cluster),
        selection,
        tracker,
        timeoutMs,
        // One whose time ran out between two leaders still gets a look at its object.
        startedAt: performance.now() - Math.min(ageMs, Math.max(0, timeoutMs - LAST_LOOK_MS)),
        onProgress: (progress) => {
          const reached = this.isShared ? tracker.reached : undefined;
          this.context.reporter.emit({ type: "wait.observed", wait: id, ...progress, reached });
        },
      };
      runWait(options, stop.signal).then(
        (ending) => this.end(id, ending),
        (error: unknown) => this.end(id, { outcome: "failed", detail: messageOf(error) }),
      );
    };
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

export function waitIn({ waits }: State, id: string): Wait {
  const wait = waits.get(id);
  if (wait) return wait;
  const kept = `only the last ${WAIT_LIMITS.ended} that ended are kept`;
  throw new Refusal("not-found", `there is no wait "${id}"; ${kept}`);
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
