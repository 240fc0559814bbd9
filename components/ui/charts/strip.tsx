import { useTimeWindow, useTimeZone } from "@/components/data/address/use-preferences";
import { resyncCauses, type ResyncCause } from "@/lib/kinds/watch/watch";
import type { Reading, Tone } from "@/lib/model/assessment";
import type { Trail } from "@/lib/model/trail";
import { spans, unobserved, type Span } from "@/lib/timeline/spans";
import { formatTime } from "@/lib/util/format";
import type { Interval } from "@/lib/util/interval";
import { cx } from "../cx";

/** Height tells the states apart without colour: the worse, the taller. */
export const spanShapes: Record<Reading["tone"], string> = {
  bad: "h-full",
  warn: "h-3/4",
  busy: "h-1/2",
  ok: "h-[4px]",
  unknown: "h-1/2",
  off: "h-px",
  stale: "",
};

export const resyncShape = "size-1.5 rotate-45 bg-fill";

interface StripProps {
  trail: Trail<Reading>;
  resyncs?: Trail<ResyncCause>;
  className?: string;
}

/** A state over the recent past. Time that nobody observed is hatched. */
export function Strip({ trail, resyncs = [], className }: StripProps) {
  const window = useTimeWindow();
  const [zone] = useTimeZone();
  const observed = spans(trail, window);
  const holes = unobserved(observed, window);

  const percent = (ms: number) => `${(100 * ms) / (window.to - window.from)}%`;
  const place = ({ from, to }: Interval) => ({
    right: percent(window.to - to),
    width: percent(to - from),
  });
  const during = ({ from, to }: Interval) => `${formatTime(from, zone)} to ${formatTime(to, zone)}`;

  return (
    <div role="img" aria-label={describe(observed)} className={cx("relative h-4", className)}>
      {holes.map((hole, index) => (
        <span
          key={index}
          title={`Not observed, ${during(hole)}`}
          className="hatched absolute inset-y-0 opacity-70"
          style={place(hole)}
        />
      ))}
      {observed.map((span, index) => (
        <span
          key={index}
          title={`${span.reading.label}, ${during(span)}`}
          data-tone={span.reading.tone}
          className={cx(
            "absolute inset-y-0 my-auto rounded-[1.5px] bg-fill",
            spanShapes[span.reading.tone],
            // A short spell of trouble must not vanish in a long window.
            (span.reading.tone === "bad" || span.reading.tone === "warn") && "z-1 min-w-0.5",
          )}
          style={place(span)}
        />
      ))}
      {resyncs
        .filter(({ at }) => Date.parse(at) >= window.from)
        .map(({ at, value }, index) => (
          <span
            key={index}
            title={`Resync at ${formatTime(Date.parse(at), zone)}: ${resyncCauses[value]}`}
            data-tone="accent"
            className={cx("absolute -top-0.5 z-2 translate-x-1/2 ring-1 ring-surface", resyncShape)}
            style={{ right: percent(window.to - Date.parse(at)) }}
          />
        ))}
    </div>
  );
}

function describe(observed: Span[]): string {
  const labels = observed.slice(-4).map((span) => span.reading.label);
  return `Recently: ${labels.join(", then ") || "not observed"}`;
}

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
