"use client";

import { ArrowUpRight } from "lucide-react";
import {
  useEffect,
  useMemo,
  useRef,
  type ComponentType,
  type ReactNode,
  type RefObject,
} from "react";
import { useParam } from "@/components/data/address/address";
import { views } from "@/components/data/address/paths";
import { useTheme } from "@/components/data/address/use-preferences";
import type { Link } from "@/components/data/stream/stream-client";
import { StreamProvider } from "@/components/data/stream/stream-provider";
import { useCardState, useLink, usePart } from "@/components/data/stream/use-stream";
import { useSession } from "@/components/data/use-session";
import { Skeleton } from "@/components/ui/fetched";
import { Badge, Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import type { Reading, Tone } from "@/lib/model/assessment";
import type { CardView } from "@/lib/model/card";
import { isoTime } from "@/lib/model/fields";
import { formatLabels } from "@/lib/model/labels";
import { addressedCard, filterParams, HEIGHT_MESSAGE, type Card } from "@/lib/protocol/cards/card";
import { formatAge, plural } from "@/lib/util/format";
import { SignInLink } from "@/components/ui/sign-in-link";
import { Blank, OutLink } from "./card-parts";
import { ClustersCard, OverviewCard, UpstreamsCard, WatchesCard } from "./state-cards";
import { TimelineCard } from "./timeline-card";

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
  const [q, labels, token] = [useParam("q"), useParam("labels"), useParam("token")];
  const { data: card, error } = addressedCard.safeParse({ view, q, labels });
  return (
    <div data-theme={theme} className="min-h-dvh bg-surface">
      <title>{`${views[view].title} · Watchglass`}</title>
      {card ? (
        <StreamProvider
          query={token === undefined ? { card: view, ...filterParams(card) } : { token }}
        >
          <Frame {...card} />
        </StreamProvider>
      ) : (
        <Blank mark="warn" title="This card’s address is wrong">
          Its {error.issues[0]?.path[0] === "labels" ? "labels" : "filter"}{" "}
          {error.issues[0]?.message}.
        </Blank>
      )}
    </div>
  );
}

function Frame(asked: Card) {
  const session = useSession();
  const card = session?.card ?? asked;
  const { view } = card;
  const filter = [formatLabels(card.labels), card.q].join(" ").trim();
  const { status } = useLink();
  const main = useRef<HTMLElement>(null);
  useReportedHeight(main, session?.frameAncestors);
  const Body = bodies[view];

  return (
    <main ref={main}>
      {/* It stays in sight in a frame that is too short. */}
      <header className="sticky top-0 z-10 flex h-11 items-center gap-2 border-b bg-surface px-3">
        <h1 className="font-semibold tracking-tight">{views[view].title}</h1>
        {filter !== "" && (
          <p
            title={filter}
            className="truncate rounded-sm bg-sunken px-1.5 font-mono text-xs leading-5"
          >
            <span className="sr-only">Filter: </span>
            {filter}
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
            <Body {...card} />
          </section>
        </>
      )}
      <footer className="flex h-8 items-center border-t px-3 text-xs text-muted">
        <AsOf />
        <OutLink
          to={{ view }}
          filter={card}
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

/** Why a card is less to be trusted than it looks. No filter hides these. */
function Caveats() {
  const { status, signedOut } = useLink();
  const { recordingStopped, clockLeadMs, stretch, demo } = usePart("run");
  const unsure = useConfigStaleCount();
  return (
    <>
      {status === "reconnecting" && (
        <Caveat tone="warn" lead="This is the last known state.">
          {signedOut ? <SignedOut /> : "The server cannot be heard."}
        </Caveat>
      )}
      {recordingStopped && (
        <Caveat tone="bad" lead="Recording has stopped.">
          Nothing since <Time at={recordingStopped.at} /> is being kept.
        </Caveat>
      )}
      {stretch && (
        <Caveat tone="warn" lead="Probes are slowed.">
          A node’s status may be {formatAge(stretch.intervalMs)} old.
        </Caveat>
      )}
      {unsure > 0 && (
        <Caveat tone="stale" lead="Config stale.">
          The watch behind {plural(unsure, "node")} is not live, so nodes may have come or gone.
        </Caveat>
      )}
      {clockLeadMs !== undefined && (
        <Caveat tone="warn" lead="The server’s clock has stepped back.">
          Times run up to {formatAge(clockLeadMs)} ahead of it.
        </Caveat>
      )}
      {demo && <Caveat tone="off" lead="This is a demo." />}
    </>
  );
}

function useConfigStaleCount(): number {
  const { nodes } = useCardState();
  return useMemo(() => [...nodes.values()].filter((node) => node.configStale).length, [nodes]);
}

/** A token in the address wins over a sign-in, so signing in cannot bring such a card back. */
function SignedOut() {
  return useParam("token") === undefined ? (
    <>
      You are signed out. <SignInLink />
    </>
  ) : (
    <>
      Its embed token was revoked or has expired. <SignInLink /> to mint another.
    </>
  );
}

function Caveat({ tone, lead, children }: { tone: Tone; lead: string; children?: ReactNode }) {
  return (
    <div
      role={tone === "off" ? "note" : "alert"}
      data-tone={tone}
      className="flex gap-2 border-b bg-fill/12 px-3 py-1.5 text-xs leading-4.5"
    >
      <Mark of={tone} className="mt-0.5 size-3.5" />
      <p>
        <strong className="font-medium">{lead}</strong> {children}
      </p>
    </div>
  );
}

/**
 * Tells the framing page an element's height, whenever that changes. The document's own height
 * would never be less than the frame's, and so the frame could only grow.
 */
function useReportedHeight(
  element: RefObject<HTMLElement | null>,
  frameAncestors: readonly string[] | undefined,
): void {
  useEffect(() => {
    const { current } = element;
    if (!current || !frameAncestors || window.parent === window) return;
    const origins = parentOrigins(frameAncestors);
    const observer = new ResizeObserver(() => {
      const height = Math.ceil(current.getBoundingClientRect().height);
      for (const origin of origins) {
        window.parent.postMessage({ type: HEIGHT_MESSAGE, height }, origin);
      }
    });
    observer.observe(current);
    return () => observer.disconnect();
  }, [element, frameAncestors]);
}

/** A pattern cannot be posted to. The browser has already held the page that it names to the list. */
function parentOrigins(frameAncestors: readonly string[]): string[] {
  const parent = (location.ancestorOrigins as DOMStringList | undefined)?.item(0);
  if (parent && parent !== "null") return [parent];
  return frameAncestors.flatMap((allowed) => {
    if (allowed === "'self'") return location.origin;
    if (!allowed.includes("*")) return allowed;
    return document.referrer === "" ? [] : new URL(document.referrer).origin;
  });
}
