import { formatNumber } from "@/lib/util/format";
import type { LabRun, Tally } from "@/lib/protocol/lab";
import { peakOf, stackTally } from "./stack-tally";
import { Mark } from "@/components/ui/status";
import { sideNames } from "./side-names";
import { StepMarks } from "./step-marks";

/** While a run goes on, its axis grows by this much at a time. */
const STRIDE_SECONDS = 20;

/** Every tally of a run, on one axis of seconds. Those that count the same things share a scale too. */
export function TallyCharts({ run: { tallies, steps, startedAt, status } }: { run: LabRun }) {
  const counted = tallies[0]?.kinds[0]?.counts.length ?? 1;
  const seconds =
    status === "running" ? Math.ceil(counted / STRIDE_SECONDS) * STRIDE_SECONDS : counted;
  const from = Date.parse(startedAt);
  return (
    <section
      aria-label="Each second"
      tabIndex={0}
      className="card flex grow-100 flex-col overflow-y-auto px-4 py-2"
    >
      <div className="relative flex flex-1 flex-col gap-1 pt-4.5">
        <StepMarks steps={steps} range={{ from, to: from + seconds * 1000 }} className="top-0" />
        {tallies.map((tally, index) => (
          <Chart
            key={index}
            {...{ tally, seconds }}
            peak={peakOf(tallies.filter((other) => kindsOf(other) === kindsOf(tally)))}
          />
        ))}
      </div>
      <p className="flex justify-between pt-1 text-2xs text-muted">
        <span>0 s</span>
        <span>One bar a second</span>
        <span>{seconds} s</span>
      </p>
    </section>
  );
}

const kindsOf = ({ kinds }: Tally) => kinds.map(({ name }) => name).join();

function Chart({ tally, seconds, peak }: { tally: Tally; seconds: number; peak: number }) {
  const name = tally.side ? `${sideNames[tally.side]}: ${tally.title}` : tally.title;
  return (
    <figure aria-label={name} className="flex grow flex-col">
      <figcaption className="z-2 flex flex-wrap items-center gap-x-2 bg-surface text-xs leading-5">
        <span className="mr-auto font-medium">{name}</span>
        <span className="flex flex-wrap gap-x-2">
          {tally.kinds.map(({ name, tone, counts }) => (
            <span key={name} className="flex items-center gap-1 text-muted">
              <Mark of={tone} className="size-3" />
              {name}:{" "}
              <span className="font-medium text-ink">
                {formatNumber(counts.reduce((sum, count) => sum + count, 0))}
              </span>
            </span>
          ))}
        </span>
      </figcaption>
      <div className="relative min-h-14 grow xl:min-h-7 border-b border-faint">
        <svg
          aria-hidden
          viewBox={`0 0 ${seconds} ${peak}`}
          preserveAspectRatio="none"
          className="absolute size-full -scale-y-100"
        >
          {stackTally(tally).map(({ name, tone, bars }) => (
            <path
              key={name}
              data-tone={tone}
              // Darker as well as red, to stand out without its colour too.
              className={tone === "bad" ? "fill-tone" : "fill-fill"}
              d={bars
                .map(({ second, base, count }) => `M${second + 0.08} ${base}h.84v${count}h-.84z`)
                .join("")}
            />
          ))}
        </svg>
        {peak > 1 && (
          <span className="absolute top-0 left-0 z-2 rounded-br-sm bg-surface pr-1 text-2xs text-muted">
            {formatNumber(peak)}/s
          </span>
        )}
      </div>
    </figure>
  );
}
