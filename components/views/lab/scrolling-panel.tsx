import type { ReactNode } from "react";
import { Panel } from "@/components/ui/panel";

interface Props {
  title: string;
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** A column of the lab. What does not fit scrolls within it, by the keyboard too. */
export function ScrollingPanel({ className = "", children, ...panel }: Props) {
  return (
    <Panel {...panel} className={className}>
      <div tabIndex={0} className="relative flex min-h-0 flex-1 flex-col overflow-y-auto">
        {children}
      </div>
    </Panel>
  );
}
