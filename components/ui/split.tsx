import type { ReactNode } from "react";
import { cx } from "./cx";

interface Props {
  title: string;
  toolbar: ReactNode;
  list: ReactNode;
  detail?: ReactNode;
  /** The user has chosen something. A narrow screen then shows its details instead of the list. */
  chosen: boolean;
  /** Which side gets the room that is left. */
  wide: "list" | "detail";
}

/** A list, with the details of its selected row beside it. */
export function Split({ title, toolbar, list, detail, chosen, wide }: Props) {
  return (
    <div className="flex min-h-0 flex-1 gap-4 p-3 sm:p-5">
      <h1 className="sr-only">{title}</h1>
      <section
        aria-label={title}
        className={cx(
          "card @container flex flex-1 flex-col overflow-hidden",
          wide === "detail" && "lg:w-88 lg:flex-none",
          chosen && "max-lg:hidden",
        )}
      >
        <div className="flex flex-wrap items-center gap-2 border-b p-3">{toolbar}</div>
        {list}
      </section>
      {detail && (
        <div
          className={cx(
            "flex min-w-0 flex-1",
            wide === "list" && "lg:w-[min(44%,40rem)] lg:flex-none",
            !chosen && "max-lg:hidden",
          )}
        >
          {detail}
        </div>
      )}
    </div>
  );
}
