import type { Comparison, Figure, LabScenario } from "@/lib/protocol/lab";
import { cx } from "@/components/ui/cx";
import { Mark } from "@/components/ui/status";
import { sideNames, sides } from "./side-names";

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
