import type { Counters as Counts } from "@/lib/kinds/node/node";

export const counterNames: [keyof Counts, string][] = [
  ["success", "Successes"],
  ["http", "HTTP failures"],
  ["tcp", "TCP failures"],
  ["timeout", "Timeouts"],
];

/** A threshold may be up to 254, which is too many to draw one by one. */
const MOST_STEPS = 10;

export function Counters({ counters, thresholds }: { counters: Counts; thresholds: Counts }) {
  return (
    <dl className="grid grid-cols-2 gap-x-6 gap-y-3 @lg:grid-cols-4">
      {counterNames.map(([counter, name]) => {
        const [count, threshold] = [counters[counter], thresholds[counter]];
        const steps = Math.min(threshold, MOST_STEPS);
        return (
          <div key={counter}>
            <dt className="text-xs text-muted">{name}</dt>
            <dd className="mt-0.5">
              <span className="font-medium">{count}</span>{" "}
              <span className="text-muted">of {threshold}</span>
              <div
                aria-hidden
                data-tone={counter === "success" ? "ok" : count >= threshold ? "bad" : "warn"}
                className="mt-1.5 flex h-1 gap-0.5 *:flex-1 *:rounded-full"
              >
                {Array.from({ length: steps }, (_, step) => (
                  <span
                    key={step}
                    className={step < (count * steps) / threshold ? "bg-fill" : "bg-line"}
                  />
                ))}
              </div>
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
