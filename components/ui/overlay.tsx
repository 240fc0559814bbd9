import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** Says why the list below is not quite current, without moving its rows. */
export function Overlay({ Icon, children }: { Icon: LucideIcon; children: ReactNode }) {
  return (
    <div className="pointer-events-none sticky top-0 z-10 flex h-0 justify-center">
      <span className="mt-1.5 flex h-6 items-center gap-1.5 rounded-full bg-ink px-2.5 text-xs font-medium text-surface shadow-md">
        <Icon aria-hidden className="size-3" />
        {children}
      </span>
    </div>
  );
}
