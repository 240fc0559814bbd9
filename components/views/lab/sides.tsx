import { cx } from "@/components/ui/cx";
import { Mark } from "@/components/ui/status";
import type { Comparison, Figure, LabRun, LabScenario, Side, Tally } from "@/lib/protocol/lab";
import { formatNumber } from "@/lib/util/format";
import { StepMarks } from "./steps";

const sideNames: Record<Side, string> = { naive: "Naive", ours: "Ours" };
const sides = Object.keys(sideNames) as Side[];

const columns = "grid grid-cols-2 gap-x-4 px-4";

/** The naive behaviour beside ours: what each is, and what was counted of it in this run. */
export function Sides({ scenario }: { scenario: LabScenario }) {
  const { run } = scenario;
  return (
    <section
      aria-label="Naive beside ours"
      tabIndex={0}
      className="card relative flex flex-col overflow-y-auto"
    >
      <div
        className={cx(columns, "sticky top-0 z-3 h-11 shrink-0 items-center border-b bg-surface")}
      >
        {sides.map((side) => (
          <h2 key={side} className="font-medium">
            {sideNames[side]}
          </h2>
        ))}
      </div>
      <div className={cx(columns, "py-2.5 text-muted")}>
        {sides.map((side) => (
          <p key={side}>
            <span className="sr-only">{sideNames[side]}: </span>
            {scenario.sides[side]}
          </p>
        ))}
      </div>
      {run?.comparisons.map((comparison) => (
        <Answers key={comparison.id} comparison={comparison} />
      ))}
      {!run?.comparisons.length && (
        <p className="grid flex-1 place-items-center border-t p-8 text-center text-muted">
          Nothing has been counted yet. Every figure here comes from the run.
        </p>
      )}
    </section>
  );
}

function Answers({ comparison }: { comparison: Comparison }) {
  return (
    <div
      role="group"
      aria-label={comparison.question}
      className={cx(columns, "max-h-28 flex-1 content-center gap-y-1 border-t py-1.5")}
    >
      <h3 className="col-span-2 text-muted">{comparison.question}</h3>
      {sides.map((side) => (
        <Answer key={side} name={sideNames[side]} figure={comparison[side]} />
      ))}
    </div>
  );
}

function Answer({ name, figure: { value, text, tone } }: { name: string; figure: Figure }) {
  return (
    <div
      role="group"
      aria-label={name}
      data-tone={tone}
      className={cx(
        "flex gap-1.5 leading-5 wrap-anywhere text-tone",
        value !== undefined && "font-semibold sm:text-base sm:leading-5",
      )}
    >
      <Mark of={tone} className="mt-0.5 size-4" />
      {text}
    </div>
  );
}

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

/** Each kind's bars, standing on those of the kinds before it. A second with none has no bar. */
export function stackTally({ kinds }: Tally) {
  const heights: number[] = [];
  return kinds.map(({ name, tone, counts }) => ({
    name,
    tone,
    bars: counts.flatMap((count, second) => {
      const base = heights[second] ?? 0;
      heights[second] = base + count;
      return count > 0 ? [{ second, base, count }] : [];
    }),
  }));
}

/** The height of the tallest stack, and at least 1 so that an empty chart has a scale. */
export function peakOf(tallies: readonly Tally[]): number {
  const bars = tallies.flatMap(stackTally).flatMap((kind) => kind.bars);
  return bars.reduce((peak, { base, count }) => Math.max(peak, base + count), 1);
}
