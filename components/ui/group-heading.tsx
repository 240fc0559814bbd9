import { Tag } from "lucide-react";
import type { ReactNode } from "react";
import type { LabelGroup } from "@/lib/model/labels";
import { cx } from "./cx";
import { Name } from "./name";

/** The row of a list that a `GroupHeading` is drawn for. */
export interface Heading {
  id: string;
  heading: string;
}

/** The rows of each group, after a row for its heading. */
export function withHeadings<Row>(
  groups: LabelGroup<Row>[],
): (Row | (Heading & { rows: Row[] }))[] {
  return groups.flatMap(({ title, items }) => [
    { id: `group ${title}`, heading: title, rows: items },
    ...items,
  ]);
}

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
      <Name name={title} className="font-mono font-medium" />
      <span className="ml-auto shrink-0 text-muted">{children}</span>
    </div>
  );
}
