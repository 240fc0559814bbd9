import type { Report, Target } from "./read-report";

/** How long one worker's answer stands while the others say nothing, or something else. */
export const HOLD_MS = 10_000;

interface View {
  at: number;
  targets: Target[];
  /** The last three times that each target's status changed, newest first. */
  flips: Map<string, number[]>;
}

/**
 * Up to APISIX 3.2 each answer is one worker's, and a worker that has had no request for an upstream
 * has no checker for it. This makes one steady report of their answers.
 */
export class WorkerViews {
  private readonly views = new Map<string, View>();

  merge(report: Report, now: number): Report {
    if (report.scope === "instance") {
      this.clear();
      return report;
    }
    for (const [path, targets] of report.targets) {
      this.views.set(path, {
        at: now,
        targets,
        flips: flipsAfter(this.views.get(path), targets, now),
      });
    }
    const targets = new Map<string, Target[]>();
    for (const [path, view] of this.views) {
      if (now - view.at > HOLD_MS) this.views.delete(path);
      else targets.set(path, steady(view, now));
    }
    return { scope: targets.size > 0 ? "worker" : undefined, targets, listed: [...targets.keys()] };
  }

  clear(): void {
    this.views.clear();
  }
}

function flipsAfter(view: View | undefined, targets: Target[], now: number): View["flips"] {
  const before = new Map(view?.targets.map((target) => [idOf(target), target.status]));
  return new Map(
    targets.map((target) => {
      const id = idOf(target);
      const flips = view?.flips.get(id) ?? [];
      const isSame = (before.get(id) ?? target.status) === target.status;
      return [id, isSame ? flips : [now, ...flips].slice(0, 3)];
    }),
  );
}

/** Down and up again may be a short failure. A third change so soon is workers that disagree. */
function steady({ targets, flips }: View, now: number): Target[] {
  return targets.map((target) => {
    const [last = -Infinity, , third = -Infinity] = flips.get(idOf(target)) ?? [];
    return now - third <= HOLD_MS && now - last <= HOLD_MS / 2
      ? { ...target, status: "mixed" }
      : target;
  });
}

function idOf({ ip, port }: Target): string {
  return `${ip} ${port}`;
}
