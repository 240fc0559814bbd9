import { Tag } from "lucide-react";
import type { ReactNode } from "react";
import { cx } from "./cx";

interface Props {
  title: string;
  className?: string;
  /** What the group comes to. */
  children?: ReactNode;
}

/** Stands over the rows of a list that have one value of a label. */
export function GroupHeading({ title, className, children }: Props) {
  return (
    <div className={cx("flex min-h-7 items-center gap-2 bg-sunken px-4 text-xs", className)}>
      <Tag aria-hidden className="size-3 shrink-0 text-muted" />
      <span title={title} className="truncate font-mono font-medium">
        {title}
      </span>
      <span className="ml-auto shrink-0 text-muted">{children}</span>
    </div>
  );
}
