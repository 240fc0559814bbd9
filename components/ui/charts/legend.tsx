import type { Tone } from "@/lib/model/assessment";
import { cx } from "../cx";
import { resyncShape, spanShapes } from "./strip";

const entries: [Tone, string][] = [
  ["ok", "Healthy"],
  ["busy", "Draining or syncing"],
  ["warn", "In doubt"],
  ["bad", "Down"],
];

export function Legend({ className }: { className: string }) {
  return (
    <ul
      className={cx(
        "flex flex-wrap gap-x-4 gap-y-1 text-xs text-muted *:flex *:items-center *:gap-1.5",
        className,
      )}
    >
      {entries.map(([tone, label]) => (
        <li key={tone}>
          <span className="flex size-3 items-center">
            <span
              data-tone={tone}
              className={cx("w-full rounded-[1.5px] bg-fill", spanShapes[tone])}
            />
          </span>
          {label}
        </li>
      ))}
      <li>
        <span data-tone="accent" className={resyncShape} />
        Resync
      </li>
      <li>
        <span className="hatched size-3" />
        Not observed
      </li>
    </ul>
  );
}
