import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleQuestionMark,
  Contrast,
  Diamond,
  Minus,
  SquareX,
  Pencil,
  Plus,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import type { Reading } from "@/lib/model/assessment";
import type { Description } from "@/lib/model/kind";
import { cx } from "./cx";

type MarkName = Description["mark"];

const marks: Record<MarkName, { Icon: LucideIcon; tone?: string; style?: string }> = {
  ok: { Icon: CircleCheck },
  warn: { Icon: TriangleAlert },
  // The one solid shape, so that it stands out without its colour too.
  bad: { Icon: SquareX, style: "fill-current [&>path]:stroke-surface" },
  busy: { Icon: Contrast },
  unknown: { Icon: CircleQuestionMark },
  off: { Icon: CircleMinus },
  stale: { Icon: CircleDashed },
  resync: { Icon: Diamond, tone: "accent" },
  added: { Icon: Plus, tone: "off" },
  modified: { Icon: Pencil, tone: "off" },
  deleted: { Icon: Minus, tone: "off" },
};

/** The shape of a state. It always stands beside the state's word. */
export function Mark({ of, className = "size-3.5" }: { of: MarkName; className?: string }) {
  const { Icon, tone = of, style } = marks[of];
  return (
    <Icon aria-hidden data-tone={tone} className={cx("shrink-0 text-tone", style, className)} />
  );
}

export function Status({ reading, className }: { reading: Reading; className?: string }) {
  return (
    <span
      data-tone={reading.tone}
      className={cx(
        "inline-flex items-center gap-1.5 font-medium whitespace-nowrap text-tone",
        className,
      )}
    >
      <Mark of={reading.tone} />
      {reading.label}
    </span>
  );
}

export function Badge({ reading }: { reading: Reading }) {
  return <Status reading={reading} className="h-6 rounded-full bg-fill/12 pr-2.5 pl-1.5 text-xs" />;
}
