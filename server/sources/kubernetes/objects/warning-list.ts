import { latestFirst, MOST_WARNINGS, type Warning } from "@/lib/kinds/warning/warning";
import type { KubeEvent } from "@/lib/kinds/watch/kube-summary";
import { isoTime } from "@/lib/model/fields";
import type { ReportContext } from "./object-reporter";

/** A cluster in trouble warns without end. On average one a second is recorded, at most. */
const PACE_MS = 1000;
/** A warning that is only repeated is recorded again after this long. */
const REPEAT_MS = 60_000;

export function toWarning(id: string, event: KubeEvent, now: number): Warning {
  const { reason = "", object, count, lastAt = "", message } = event;
  const key = [object.namespace, object.name].filter(Boolean).join("/");
  return {
    id,
    reason,
    object: { kind: object.kind ?? "", key },
    count: Math.max(1, count),
    lastAt: isoTime(Math.min(now, Math.max(0, Date.parse(lastAt)) || now)),
    message,
  };
}

/** Keeps the state's list of a cluster's recent Warning events up to date, at a bounded pace. */
export class WarningList {
  private readonly all = new Map<string, Warning>();
  private dueAt = Infinity;
  private notBefore = 0;

  constructor(
    private readonly cluster: string,
    private readonly context: ReportContext,
  ) {}

  replace(warnings: Warning[], now: number): void {
    this.all.clear();
    for (const warning of warnings) this.all.set(warning.id, warning);
    this.report(now);
  }

  put(warning: Warning, now: number): void {
    this.dueAt = Math.min(this.dueAt, this.all.has(warning.id) ? now + REPEAT_MS : now);
    this.all.set(warning.id, warning);
  }

  delete(id: string, now: number): void {
    this.all.delete(id);
    this.dueAt = Math.min(this.dueAt, now + REPEAT_MS);
  }

  reportIfDue(now: number): void {
    if (now >= this.dueAt && now >= this.notBefore) this.report(now);
  }

  private report(now: number): void {
    const { cluster, all } = this;
    const row = this.context.state().warnings.get(cluster);
    const before = new Map(row?.recent.map((warning) => [warning.id, warning]));
    const recent = [...all.values()].sort(latestFirst).slice(0, MOST_WARNINGS);
    const seen = recent.filter(({ id, count, lastAt, message }) => {
      const was = before.get(id);
      return was?.count !== count || was.lastAt !== lastAt || was.message !== message;
    });
    const dropped = [...before.keys()].filter((id) => !recent.some((one) => one.id === id));
    this.dueAt = Infinity;
    this.notBefore = now + PACE_MS * Math.max(1, seen.length);
    if (seen.length + dropped.length === 0 && row?.total === all.size) return;
    this.context.reporter.emit({ type: "warnings.seen", cluster, seen, dropped, total: all.size });
  }
}
