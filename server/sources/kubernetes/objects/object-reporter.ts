import { isKind } from "@/lib/kinds/object/judge";
import { objectId, type ObjectEnding, type UnhealthyObject } from "@/lib/kinds/object/object";
import { isHeard, isSameOrigin } from "@/lib/kinds/object/origin";
import type { KubeSummary } from "@/lib/kinds/watch/kube-summary";
import { compareTones } from "@/lib/model/assessment";
import { every } from "@/server/util/signals";
import type { SourceContext } from "../../context";
import type { Consumer, Item, Update } from "../../watch/source";
import { ObjectHealth, type HealthOptions } from "./object-health";

export const TICK_MS = 250;
/** Of one watch. Every row goes to every browser, so the rest are only counted. */
export const MOST_ROWS = 50;

export type ReportContext = Pick<SourceContext, "reporter" | "state" | "signal">;

/** Counts all of a watch's objects, of which only some get rows. */
export interface Tally {
  put(key: string, object: KubeSummary): void;
  delete(key: string): void;
  report(unhealthy: readonly UnhealthyObject[]): void;
}

/** Keeps the state's rows for one watch in line with its unhealthy objects. */
export class ObjectReporter implements Consumer<unknown> {
  private readonly health: ObjectHealth;
  private readonly keys = new Set<string>();
  private readonly cordons = new Map<string, boolean>();
  private hasListed = false;
  /** Nothing has changed since the last report, and time alone can change nothing. */
  private isIdle = true;

  constructor(
    private readonly options: HealthOptions & { tally?: Tally },
    private readonly context: ReportContext,
  ) {
    this.health = new ObjectHealth(options);
    // Ticks that a stall or a sleep swallows are time that nobody observed.
    every(TICK_MS, context.signal, () => {
      if (this.isIdle || !isHeard(options.origin, context.state())) return;
      this.health.elapse(TICK_MS);
      this.report();
    });
  }

  replace(items: readonly Item<unknown>[]): void {
    const listed = new Set(items.map(({ key }) => key));
    for (const key of this.keys) if (!listed.has(key)) this.delete(key);
    const raised = new Set(this.hasListed ? [] : this.rows().map(({ key }) => key));
    for (const item of items) this.put(item, raised.has(item.key));
    this.hasListed = true;
    // Before the watch turns live, or what it said before would be fresh for a moment.
    this.report();
  }

  update(updates: readonly Update<unknown>[]): void {
    this.isIdle = false;
    for (const update of updates) {
      if (update.kind === "put") this.put(update.item);
      else this.delete(update.key);
    }
  }

  /** For a watch that can no longer be had. */
  withdraw(): void {
    for (const row of this.rows()) this.clear(row, "unwatched");
  }

  private put({ key, summary }: Item<unknown>, raised = false): void {
    // A Kubernetes source made it, just now or in this run.
    const object = summary as KubeSummary;
    this.keys.add(key);
    this.health.put(key, object, Date.now(), raised);
    this.options.tally?.put(key, object);
    if (isKind(object, "Node")) this.noteCordon(key, object);
  }

  private delete(key: string): void {
    this.keys.delete(key);
    this.cordons.delete(key);
    this.health.delete(key);
    this.options.tally?.delete(key);
  }

  private noteCordon(key: string, { kind, cordoned = false }: KubeSummary): void {
    const { cluster, watch } = this.options.origin;
    if (this.cordons.get(key) === !cordoned) {
      this.context.reporter.emit({ type: "object.cordoned", cluster, watch, kind, key, cordoned });
    }
    this.cordons.set(key, cordoned);
  }

  private rows() {
    const rows = [...this.context.state().objects.values()];
    return rows.filter((row) => !row.gone && isSameOrigin(row, this.options.origin));
  }

  private report(): void {
    this.isIdle = this.health.isCalm;
    const all = this.health.unhealthy();
    this.options.tally?.report(all);
    const { objects } = this.context.state();
    const standing = new Map(this.rows().map((row) => [row.id, row]));
    // Another watch may hold the same object. It keeps it for as long as it is live, unless only
    // this one is to page.
    const isOthers = ({ id, pages }: UnhealthyObject) => {
      const row = standing.has(id) ? undefined : objects.get(id);
      return row && !row.gone && row.staleSince === undefined && (row.pages || !pages);
    };
    const own = all.filter((object) => !isOthers(object));
    // Those that have a row keep it, so that none seems to recover by being pushed out.
    own.sort(
      (a, b) =>
        Number(standing.has(b.id)) - Number(standing.has(a.id)) || compareTones(a.tone, b.tone),
    );

    for (const object of [...own.slice(0, MOST_ROWS), ...countOf(own.slice(MOST_ROWS))]) {
      const before = standing.get(object.id);
      standing.delete(object.id);
      if (before && wordsOf(before) === wordsOf(object)) continue;
      const again = before?.label === object.label;
      this.context.reporter.emit({ type: "object.unhealthy", ...object, again });
    }
    for (const row of standing.values()) {
      this.clear(row, row.key === "" || this.keys.has(row.key) ? "recovered" : "deleted");
    }
  }

  private clear({ id, cluster, watch, kind, key }: UnhealthyObject, how: ObjectEnding): void {
    this.context.reporter.emit({ type: "object.cleared", id, cluster, watch, kind, key, how });
  }
}

function wordsOf({ tone, label, reason, message, pages, more, node, owners }: UnhealthyObject) {
  return JSON.stringify([tone, label, reason, message, pages, more, node, owners]);
}

/** One row for all that have none. */
function countOf(rest: UnhealthyObject[]): UnhealthyObject[] {
  if (!rest[0]) return [];
  const { cluster, watch, builtIn, kind, problem, tone, managed } = rest[0];
  const row = {
    ...{ cluster, watch, builtIn, kind, problem, tone, managed },
    id: objectId({ cluster, kind, key: `more:${watch ?? builtIn ?? ""}` }),
    key: "",
    more: rest.length,
    label: "Unhealthy",
    reason: `only ${MOST_ROWS} of a watch are listed one by one`,
    pages: rest.some(({ pages }) => pages),
  };
  return [row];
}
