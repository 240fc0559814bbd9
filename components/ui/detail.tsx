import { ArrowLeft, SearchX, X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import type { Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { useCanAsk } from "../data/stream/use-answer";
import { cx } from "./cx";
import { Empty } from "./empty";
import { PlaceLink } from "./place-link";
import { Badge } from "./status";
import { Unanswered } from "./unanswered";

interface SplitProps {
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
export function Split({ title, toolbar, list, detail, chosen, wide }: SplitProps) {
  return (
    <div className="flex min-h-0 flex-1 gap-4 p-3 sm:p-5">
      <h1 className="sr-only">{title}</h1>
      <section
        aria-label={title}
        data-list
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

const LIST_FILTERS = ["q", "show"];

interface DetailProps {
  title: ReactNode;
  subtitle: ReactNode;
  reading: Reading;
  /** The list that this was opened from. */
  list: Place;
  /** Whether it can also be closed where it stands beside the list. */
  closable?: boolean;
  children: ReactNode;
}

/** The selected node, watch or cluster. */
export function Detail({ title, subtitle, reading, list, closable, children }: DetailProps) {
  const panel = useRef<HTMLElement>(null);

  // On a narrow screen the list has just been hidden, and the focus with it.
  useEffect(() => {
    const focused = document.activeElement;
    // Details that had to be asked for come after the browser has taken the focus away.
    const list = document.querySelector("[data-list], [data-row]");
    const isLost = focused === document.body && !list?.checkVisibility();
    if (isLost || focused?.getClientRects().length === 0) panel.current?.focus();
  }, []);

  return (
    <section
      ref={panel}
      aria-label="Details"
      tabIndex={0}
      data-stale={reading.tone === "stale" || undefined}
      className="card @container flex-1 divide-y overflow-y-auto"
    >
      <header className="flex items-start gap-3 px-4 py-3.5 sm:px-5">
        <PlaceLink
          to={list}
          keep={LIST_FILTERS}
          aria-label="Back to the list"
          className="button px-1.5! lg:hidden"
        >
          <ArrowLeft aria-hidden className="size-3.5" />
        </PlaceLink>
        <div className="min-w-0 flex-1">
          <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
            <h2 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h2>
            <Badge reading={reading} />
          </div>
          <p className="mt-0.5 wrap-anywhere text-muted">{subtitle}</p>
        </div>
        {closable && (
          <PlaceLink
            to={list}
            keep={LIST_FILTERS}
            data-close
            aria-label="Close the details"
            className="button px-1.5! max-lg:hidden"
          >
            <X aria-hidden className="size-3.5" />
          </PlaceLink>
        )}
      </header>
      {children}
    </section>
  );
}

interface PartProps {
  title?: string;
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Part({ title, aside, className, children }: PartProps) {
  return (
    <div className={cx("min-w-0 space-y-3.5 px-4 py-4 sm:px-5", className)}>
      {title && (
        <div className="-mt-1 flex min-h-7 flex-wrap items-center justify-between gap-x-4 gap-y-2">
          <h3 className="font-medium">{title}</h3>
          {aside}
        </div>
      )}
      {children}
    </div>
  );
}

/** Stands in for the details when the URL selects something that does not exist. */
export function Missing({ what, list }: { what: string; list: Place }) {
  return (
    <section aria-label="Details" className="card flex flex-1">
      <Empty Icon={SearchX} title={`There is no ${what}`}>
        <p>It may have been removed since this link was made.</p>
        <PlaceLink to={list} keep={LIST_FILTERS} data-close className="button mt-3 text-ink">
          Back to the list
        </PlaceLink>
      </Empty>
    </section>
  );
}

/** Stands in for the details until the server has sent them. */
export function Awaited({ what, list }: { what: string; list: Place }) {
  const isStuck = !useCanAsk();
  return (
    <div className="card flex-1">
      <Unanswered what={what} />
      {isStuck && (
        <PlaceLink to={list} keep={LIST_FILTERS} data-close className="button mx-4">
          Back to the list
        </PlaceLink>
      )}
    </div>
  );
}

export function Facts({ children }: { children: ReactNode }) {
  return (
    <dl className="grid grid-cols-2 gap-x-6 gap-y-3 @md:grid-cols-3 @3xl:grid-cols-6">
      {children}
    </dl>
  );
}

export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="min-w-0">
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="mt-0.5 font-medium wrap-anywhere">{children}</dd>
    </div>
  );
}
