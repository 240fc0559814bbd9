import type { ReactNode } from "react";
import { needsAttention, type Tone } from "@/lib/model/assessment";
import { cx } from "./cx";
import { Mark } from "./status";

/** Something about the selected thing that must not be overlooked. */
export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div
      data-tone={tone}
      className={cx(
        "flex gap-2 rounded-md border px-3 py-2",
        needsAttention(tone) ? "border-fill/30 bg-fill/8" : "bg-canvas",
      )}
    >
      <Mark of={tone} className="mt-0.75 size-3.5" />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}
