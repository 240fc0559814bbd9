import { Pause } from "lucide-react";

/** Says that a list is being held still for the pointer, and how much is waiting. */
export function HeldBack({ count }: { count: number }) {
  if (count === 0) return null;
  return (
    <div className="pointer-events-none sticky top-0 z-10 flex h-0 justify-center">
      <span className="mt-1.5 flex h-6 items-center gap-1.5 rounded-full bg-ink px-2.5 text-xs font-medium text-surface shadow-md">
        <Pause aria-hidden className="size-3" />
        {count} new, held while you point
      </span>
    </div>
  );
}
