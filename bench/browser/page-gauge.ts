/** The text of the first element that `selector` finds matches `pattern`. */
export interface Sight {
  selector: string;
  pattern: string;
}

/** Times are in ms since the navigation began. */
interface PageGauge {
  /** The tasks of 50 ms or more, which is all that Chromium tells of. */
  longTasks: { start: number; end: number }[];
  /** When the last key went down, by the browser's stamp, and so with any wait for the page. */
  keyAt: number;
  /** When the sights that were last given to `lookFor` had all been painted. */
  painted: Promise<number>;
  lookFor: (sights: Sight[]) => void;
}

declare global {
  interface Window {
    gauge: PageGauge;
  }
}

/** Runs in the page before its own scripts, so it can use nothing from outside itself. */
export function installGauge(first: Sight[]): void {
  const isThere = ({ selector, pattern }: Sight) =>
    new RegExp(pattern).test(document.querySelector(selector)?.textContent ?? "");

  const whenPainted = (sights: Sight[]) =>
    new Promise<number>((resolve) => {
      const changes = new MutationObserver(look);
      changes.observe(document, { subtree: true, childList: true, characterData: true });
      look();

      function look() {
        if (!sights.every(isThere)) return;
        changes.disconnect();
        // A task that is queued from a frame's callback runs once that frame is painted.
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      }
    });

  const gauge: PageGauge = {
    longTasks: [],
    keyAt: 0,
    painted: whenPainted(first),
    lookFor: (sights) => void (gauge.painted = whenPainted(sights)),
  };
  new PerformanceObserver((tasks) => {
    for (const { startTime: start, duration } of tasks.getEntries()) {
      gauge.longTasks.push({ start, end: start + duration });
    }
  }).observe({ type: "longtask" });
  addEventListener("keydown", ({ timeStamp }) => (gauge.keyAt = timeStamp), { capture: true });
  window.gauge = gauge;
}
