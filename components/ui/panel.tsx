import type { ReactNode } from "react";
import { cx } from "./cx";

interface Props {
  title: string;
  aside?: ReactNode;
  className: string;
  children: ReactNode;
}

export function Panel({ title, aside, className, children }: Props) {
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
