import type { ReactNode } from "react";
import type { Tone } from "@/lib/reading/reading";
import { Mark } from "./status";

/** Something about the selected thing that must not be overlooked. */
export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div
      data-tone={tone}
      className="flex gap-2 rounded-md border border-fill/30 bg-fill/8 px-3 py-2"
    >
      <Mark of={tone} className="mt-0.75 size-3.5" />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}
