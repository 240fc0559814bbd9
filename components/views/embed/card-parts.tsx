import type { ComponentProps, ReactNode } from "react";
import { useHref } from "@/components/data/address/address";
import { Strip } from "@/components/ui/charts/strip";
import { cx } from "@/components/ui/cx";
import { shortenArns } from "@/components/ui/name";
import { Mark } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";
import { groupProblems, summarise, type Problem } from "@/lib/core/problems";
import { needsAttention, type Standing, type Tone } from "@/lib/model/assessment";
import { SEE_FULL_VIEW } from "@/lib/model/card";
import type { Place } from "@/lib/model/place";
import { describeFilter, filterParams, type Card } from "@/lib/protocol/cards/card";
import { formatNumber, formatSome } from "@/lib/util/format";

/** A row of a card: a thing, or a problem. */
export interface CardRow extends Standing {
  key: string;
  name: string;
  context?: string;
  place: Place;
}

interface CardRowsProps {
  card: Card;
  /** Worst first. */
  subjects: readonly CardRow[];
  most: number;
  stripOf?: (subject: CardRow) => ComponentProps<typeof Strip> | undefined;
}

/** The first few of a list, so that a card is no taller for having thousands. */
export function CardRows({ card, subjects, most, stripOf }: CardRowsProps) {
  return (
    <>
      <ul className="divide-y border-t empty:hidden">
        {subjects.slice(0, most).map((subject) => (
          <Row key={subject.key} subject={subject} strip={stripOf?.(subject)} />
        ))}
      </ul>
      <More card={card} count={subjects.length - most} />
    </>
  );
}

export function More({ card, count }: { card: Card; count: number }) {
  if (count <= 0) return null;
  return (
    <OutLink
      to={{ view: card.view }}
      filter={card}
      keep={["show"]}
      className="row block border-t py-1.5 pl-8.5 text-xs text-muted"
    >
      and {formatNumber(count)} more
    </OutLink>
  );
}

function Row({ subject, strip }: { subject: CardRow; strip?: ComponentProps<typeof Strip> }) {
  const { name, context, reading, reason, since, place } = subject;
  const isTroubled = needsAttention(reading.tone);
  return (
    <li data-stale={reading.tone === "stale" || undefined}>
      <OutLink
        to={place}
        className={cx(
          "row grid grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-2 px-3 py-1.5",
          strip && "sm:grid-cols-[auto_minmax(0,1fr)_35%_9.5rem]",
        )}
      >
        <Mark of={reading.tone} />
        <p className="truncate" title={[name, context].join(" ").trim()}>
          <span className="font-medium">{shortenArns(name)}</span>{" "}
          <span className="text-muted">{context}</span>
        </p>
        {strip && <Strip {...strip} className="max-sm:order-2 max-sm:col-[2/-1] max-sm:mt-0.5" />}
        <p data-tone={reading.tone} className="text-right text-xs font-medium text-tone">
          {reading.label}
        </p>
        {isTroubled && (
          <>
            <p title={reason} className="col-[2/-2] truncate text-xs text-muted">
              {reason === SEE_FULL_VIEW ? "open it for the details" : reason}
            </p>
            <p className="text-right text-xs text-muted">
              <Lasting since={since} />
            </p>
          </>
        )}
      </OutLink>
    </li>
  );
}

export function problemRows(problems: readonly Problem[]): CardRow[] {
  return groupProblems(problems).map((group) => {
    const { title, tone, status, detail, since, place, affects } = summarise(group.problems);
    const context = formatSome(affects.map(({ name }) => name));
    return {
      key: group.id,
      name: title,
      context,
      reading: { tone, label: status },
      reason: detail,
      since,
      place,
    };
  });
}

/** Stands where a card has nothing to show. */
export function Blank(props: { mark: Tone; title: string; children: ReactNode }) {
  return (
    <div className="flex flex-col items-center px-4 py-6 text-center">
      <Mark of={props.mark} className="mb-2 size-5" />
      <h2 className="font-medium">{props.title}</h2>
      <p className="text-balance wrap-anywhere text-muted">{props.children}</p>
    </div>
  );
}

export function NothingHere({ what, card }: { what: string; card: Card }) {
  const isOfAll = describeFilter(card) === "";
  return (
    <Blank mark="off" title={isOfAll ? `No ${what} is watched` : `No ${what} matches`}>
      {isOfAll
        ? "The card fills when Watchglass’s config names one."
        : "The card fills when one has every label of its filter, and every word in its names."}
    </Blank>
  );
}

interface OutLinkProps extends Omit<ComponentProps<"a">, "href" | "target" | "rel"> {
  to: Place;
  /** The filter to open the view with. */
  filter?: Card;
  keep?: readonly string[];
}

/** A link out of the frame. Only named parameters go with it, so the token never does. */
export function OutLink({ to, filter, keep, ...anchor }: OutLinkProps) {
  const href = useHref({ ...to, ...(filter && filterParams(filter)) }, keep);
  return <a {...anchor} href={href} target="_blank" rel="noreferrer" />;
}
