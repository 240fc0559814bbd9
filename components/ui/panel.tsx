import type { ReactNode } from "react";
import { cx } from "./cx";

interface PanelProps {
  title: string;
  aside?: ReactNode;
  className: string;
  children: ReactNode;
}

export function Panel({ title, aside, className, children }: PanelProps) {
  return (
    <section aria-label={title} className={cx("card flex flex-col overflow-hidden", className)}>
      <div className="flex h-11 shrink-0 items-center justify-between gap-4 border-b pr-2 pl-4">
        <h2 className="font-medium">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

interface ScrollingPanelProps {
  title: string;
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** A column of the lab. What does not fit scrolls within it, by the keyboard too. */
export function ScrollingPanel({ className = "", children, ...panel }: ScrollingPanelProps) {
  return (
    <Panel {...panel} className={className}>
      <div tabIndex={0} className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        {children}
      </div>
    </Panel>
  );
}
