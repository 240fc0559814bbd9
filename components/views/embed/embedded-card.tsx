"use client";

import { ArrowUpRight } from "lucide-react";
import { useRef, type ComponentType } from "react";
import { useTheme } from "@/components/data/address/use-preferences";
import { useParam } from "@/components/data/address/use-url";
import type { Link } from "@/components/data/stream/stream-client";
import { StreamProvider } from "@/components/data/stream/stream-provider";
import { useLink } from "@/components/data/stream/use-stream";
import { useSession } from "@/components/data/use-session";
import { Skeleton } from "@/components/ui/fetched";
import { Badge } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import { views } from "@/components/data/address/views";
import type { Reading } from "@/lib/model/assessment";
import type { CardView } from "@/lib/model/card";
import { isoTime } from "@/lib/model/fields";
import { card as cardSchema, type Card } from "@/lib/protocol/cards/card";
import { formatAge } from "@/lib/util/format";
import { Blank } from "./blank";
import { Caveats, SignedOut } from "./caveats";
import { ClustersCard, UpstreamsCard, WatchesCard } from "./list-cards";
import { OutLink } from "./out-link";
import { OverviewCard } from "./overview-card";
import { TimelineCard } from "./timeline-card";
import { useReportedHeight } from "./use-reported-height";

const bodies: Record<CardView, ComponentType<Card>> = {
  overview: OverviewCard,
  upstreams: UpstreamsCard,
  watches: WatchesCard,
  clusters: ClustersCard,
  timeline: TimelineCard,
};

/** One view, small enough for a corner of another page. */
export function EmbeddedCard({ view }: { view: CardView }) {
  const [theme] = useTheme();
  const [q, token] = [useParam("q"), useParam("token")];
  const { data: card, error } = cardSchema.safeParse({ view, q });
  return (
    <div data-theme={theme} className="min-h-dvh bg-surface">
      <title>{`${views[view].title} · Watchglass`}</title>
      {card ? (
        <StreamProvider query={token === undefined ? { card: view, q: card.q } : { token }}>
          <Frame {...card} />
        </StreamProvider>
      ) : (
        <Blank mark="warn" title="This card’s address is wrong">
          Its filter {error.issues[0]?.message}.
        </Blank>
      )}
    </div>
  );
}

function Frame(asked: Card) {
  const session = useSession();
  const { view, q } = session?.card ?? asked;
  const { status } = useLink();
  const main = useRef<HTMLElement>(null);
  useReportedHeight(main, session?.frameAncestors);
  const Body = bodies[view];

  return (
    <main ref={main}>
      {/* It stays in sight in a frame that is too short. */}
      <header className="sticky top-0 z-10 flex h-11 items-center gap-2 border-b bg-surface px-3">
        <h1 className="font-semibold tracking-tight">{views[view].title}</h1>
        {q !== "" && (
          <p title={q} className="truncate rounded-sm bg-sunken px-1.5 font-mono text-xs leading-5">
            <span className="sr-only">Filter: </span>
            {q}
          </p>
        )}
        <Freshness />
      </header>
      {status === "connecting" ? (
        <Connecting />
      ) : (
        <>
          <Caveats />
          <section aria-label="State" data-stale={status !== "live" || undefined}>
            <Body view={view} q={q} />
          </section>
        </>
      )}
      <footer className="flex h-8 items-center border-t px-3 text-xs text-muted">
        <AsOf />
        <OutLink
          to={{ view }}
          q={q}
          keep={["show"]}
          className="ml-auto flex h-full items-center gap-1 font-medium hover:text-ink"
        >
          Open in Watchglass
          <ArrowUpRight aria-hidden className="size-3.5" />
        </OutLink>
      </footer>
    </main>
  );
}

function Freshness() {
  return (
    <div role="status" aria-live="off" aria-label="Link to the server" className="ml-auto flex">
      <Badge reading={readLink(useLink())} />
    </div>
  );
}

function readLink(link: Link): Reading {
  switch (link.status) {
    case "connecting":
      return { tone: "unknown", label: link.signedOut ? "Signed out" : "Connecting" };
    case "live":
      return { tone: "ok", label: "Live" };
    case "reconnecting":
      return { tone: "warn", label: `Stale · ${formatAge(link.now - link.heardAt)} old` };
  }
}

function AsOf() {
  const link = useLink();
  if (link.status === "connecting") return null;
  return (
    <p>
      As of <Time at={isoTime(link.heardAt)} />
    </p>
  );
}

function Connecting() {
  const { error, signedOut } = useLink();
  if (signedOut) {
    return (
      <Blank mark="unknown" title="This card is locked">
        <SignedOut />
      </Blank>
    );
  }
  if (error === undefined) return <Skeleton what="the present state" />;
  return (
    <Blank mark="unknown" title="The live stream cannot be reached">
      The last try ended with “{error}”, and the card keeps trying.
    </Blank>
  );
}
