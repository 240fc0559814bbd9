import { History } from "lucide-react";

export function ReplayBadge() {
  return (
    <span
      data-tone="accent"
      className="inline-flex h-6 shrink-0 items-center gap-1.5 rounded-full bg-tone pr-2.5 pl-1.5 text-xs font-medium text-surface"
    >
      <History aria-hidden className="size-3.5" />
      Replay
    </span>
  );
}
