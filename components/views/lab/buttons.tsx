import { Pause, Play, RotateCcw, StepForward } from "lucide-react";
import type { ComponentProps } from "react";
import { cx } from "@/components/ui/cx";
import type { LabScenario, Pace } from "@/lib/protocol/lab";
import { useIsCurrent, type Order } from "./use-lab";

interface OrderButtonProps extends ComponentProps<"button"> {
  isPrimary?: boolean;
  isPossible?: boolean;
}

/** A button that acts on the lab. It keeps the focus while it cannot be used, as `disabled` would not. */
export function OrderButton({
  isPrimary,
  isPossible = true,
  onClick,
  className,
  ...button
}: OrderButtonProps) {
  const isEnabled = useIsCurrent() && isPossible;
  return (
    <button
      {...button}
      aria-disabled={!isEnabled}
      // By the second click of a double click, the button may offer the opposite.
      onClick={(event) => isEnabled && event.detail < 2 && onClick?.(event)}
      className={cx(
        isPrimary ? "button-primary" : "button",
        "justify-center aria-disabled:cursor-default aria-disabled:opacity-40",
        className,
      )}
    />
  );
}

interface PlayButtonProps {
  scenario: LabScenario;
  /** For a new run. */
  pace?: Pace;
  send: (order: Order) => void;
}

/** Run, Pause, Resume or Next. It is one button, so that it keeps the focus through a whole run. */
export function PlayButton({ scenario, pace, send }: PlayButtonProps) {
  const { Icon, label, control, isPossible } = offerOf(scenario);
  const body = control === "run" ? { pace } : undefined;
  return (
    <OrderButton
      isPrimary
      isPossible={isPossible}
      onClick={() => send({ route: `scenarios/${scenario.id}/${control}`, body })}
      className="min-w-24"
    >
      <Icon aria-hidden className="size-3.5" />
      {label}
    </OrderButton>
  );
}

function offerOf({ run, steps }: LabScenario) {
  if (!run) return { Icon: Play, label: "Run", control: "run" };
  if (run.status !== "running") return { Icon: RotateCcw, label: "Run again", control: "run" };
  const { pace, phase } = run;
  if (pace === "manual") {
    const label = run.steps.length < steps.length ? "Next" : "Finish";
    return { Icon: StepForward, label, control: "resume", isPossible: phase === "paused" };
  }
  return phase === "paused" || phase === "pausing"
    ? { Icon: Play, label: "Resume", control: "resume" }
    : { Icon: Pause, label: "Pause", control: "pause", isPossible: phase !== "tidying" };
}
