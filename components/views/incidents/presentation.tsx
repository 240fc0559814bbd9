import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import { setParams, useParam } from "@/components/data/address/address";
import { useKept } from "@/components/data/replay/use-kept";
import { useReplay, useShown } from "@/components/data/replay/use-replay";
import { Fetched, Skeleton } from "@/components/ui/fetched";
import { Kbd, useKeys } from "@/components/ui/keys";
import type { Interval } from "@/lib/util/interval";
import { GapNotice, Moment, ReplayBadge, ReplayFailure } from "../replay/replay-banner";
import { TimelineLanes } from "../timeline/lanes";
import { LabBadge } from "./labels";
import { SlideVerdict } from "./slide-verdict";
import { SlideWords } from "./slide-words";
import { useSlides, type Slide } from "./slides";

/** A presenter's clicker sends PageDown and PageUp. */
const moves: Record<string, number | undefined> = {
  ArrowRight: 1,
  ArrowDown: 1,
  PageDown: 1,
  " ": 1,
  End: Infinity,
  ArrowLeft: -1,
  ArrowUp: -1,
  PageUp: -1,
  Home: -Infinity,
};

const leave = () => setParams({ present: undefined });

/** The present incident for a room. The address's `present` is the number of the step. */
export function Presentation() {
  const { data: kept } = useKept(useReplay().incident);
  const shown = useShown();
  const title = kept?.incident?.title ?? "Incident";
  useFullScreen(leave);
  useKeys(({ key }) => (key === "Escape" ? leave : undefined));

  return (
    <main
      data-presenting
      aria-label="Presentation"
      className="flex h-full flex-col gap-4 overflow-y-auto p-4 sm:px-7"
    >
      <title>{`Replay · ${title} · Watchglass`}</title>
      <header className="flex items-center gap-3">
        <ReplayBadge />
        {kept?.incident?.origin === "lab" && <LabBadge />}
        <h1 title={title} className="flex-1 truncate text-base font-medium">
          {title}
        </h1>
        <button className="button" onClick={leave}>
          <X aria-hidden className="size-3.5" />
          Leave
        </button>
      </header>
      {shown.status === "failed" && <ReplayFailure error={shown.error} retry={shown.retry} />}
      {shown.status !== "failed" &&
        (kept ? (
          <Steps range={{ from: kept.from, to: kept.to }} />
        ) : (
          <Skeleton what="the incident" />
        ))}
    </main>
  );
}

function Steps({ range }: { range: Interval }) {
  return (
    <Fetched query={useSlides(range)} what="the notes">
      {(slides) => <Deck slides={slides} range={range} />}
    </Fetched>
  );
}

function Deck({ slides, range }: { slides: Slide[]; range: Interval }) {
  const { seek } = useReplay();
  const { frame } = useShown();
  const within = (step: number) => Math.min(Math.max(step, 1), slides.length);
  const step = within(Math.trunc(Number(useParam("present"))) || 1);
  const slide = slides[step - 1];

  const show = useEffectEvent(() => slide && seek(slide.at));
  useEffect(() => show(), [step, slide?.at]);

  const move = (by: number) => setParams({ present: within(step + by) });
  useKeys(({ key, repeat }, target) => {
    const by = moves[key];
    if (by === undefined || repeat || (key === " " && target.matches("button"))) return undefined;
    return () => move(by);
  });

  if (!slide) return null;
  return (
    <>
      <div className="grid flex-1 grid-cols-1 gap-x-6 gap-y-4 lg:min-h-0 lg:grid-cols-[5fr_6fr] lg:grid-rows-1">
        <div className="flex min-h-0 flex-col gap-4">
          <SlideWords slide={slide} />
          {/* A long note takes the room of the problems, and scrolls before it takes the verdict's. */}
          <section
            aria-label="At this moment"
            className="card flex flex-col overflow-clip lg:min-h-min lg:flex-1"
          >
            <p
              data-tone="accent"
              className="border-b border-fill/40 bg-fill/15 px-4 py-1 text-tone"
            >
              {frame ? <Moment at={frame.at} /> : "…"}
            </p>
            {frame?.gap && <GapNotice gap={frame.gap} />}
            <SlideVerdict most={3} />
          </section>
        </div>
        <section aria-label="Lanes" tabIndex={0} className="card overflow-x-hidden overflow-y-auto">
          {/* A note's chip would move the cursor away from the step. */}
          <div inert className="h-full">
            <TimelineLanes range={range} />
          </div>
        </section>
      </div>
      <footer className="sticky -bottom-4 z-10 -my-2 flex items-center gap-3 bg-canvas py-2">
        <p className="font-medium">
          Step {step} of {slides.length}
        </p>
        <div data-tone="accent" className="h-1 flex-1 rounded-full bg-fill/25">
          <div
            className="h-full rounded-full bg-fill transition-[width]"
            style={{ width: `${(100 * step) / slides.length}%` }}
          />
        </div>
        <p className="text-xs text-muted max-md:hidden">
          <Kbd>←</Kbd> <Kbd>→</Kbd> to move, <Kbd>Esc</Kbd> to leave
        </p>
        <button
          aria-label="Previous step"
          className="button px-1.5!"
          disabled={step === 1}
          onClick={() => move(-1)}
        >
          <ChevronLeft aria-hidden className="size-3.5" />
        </button>
        <button
          aria-label="Next step"
          className="button -ml-2 px-1.5!"
          disabled={step === slides.length}
          onClick={() => move(1)}
        >
          <ChevronRight aria-hidden className="size-3.5" />
        </button>
      </footer>
    </>
  );
}

/**
 * Fills the screen while the component is on it. A browser may refuse, as it does for a pasted
 * link, and the page then fills its window. In full screen it keeps Escape to itself, and
 * `onLeft` is all that the page hears of that.
 */
function useFullScreen(onLeft: () => void): void {
  const left = useEffectEvent(onLeft);
  useEffect(() => {
    const onChange = () => {
      if (!document.fullscreenElement) left();
    };
    document.addEventListener("fullscreenchange", onChange);
    if (document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(ignore);
    return () => {
      document.removeEventListener("fullscreenchange", onChange);
      if (document.fullscreenElement) document.exitFullscreen().catch(ignore);
    };
  }, []);
}

const ignore = () => undefined;
