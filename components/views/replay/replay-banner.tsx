import { History, Radio } from "lucide-react";
import { NO_TIME } from "@/components/data/replay/parse-cursor";
import { PlaceLink } from "@/components/ui/place-link";
import { useLiveRun } from "@/components/data/stream/use-live";
import { GapNotice } from "./gap-notice";
import { KeysHelp } from "./keys-help";
import { LastChange } from "./last-change";
import { Moment } from "./moment";
import { PlayerControls } from "./player-controls";
import { Scrubber } from "./scrubber";
import { useKept } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { useShown } from "@/components/data/replay/use-shown";

/** Stands above every view that is not live. Its time is that of the picture below it. */
export function ReplayBanner({ at }: { at: number }) {
  const { incident: id, goLive } = useReplay();
  const incident = useKept(id).data?.incident;
  const { frame } = useShown();
  const hasLive = useLiveRun().incident === undefined;

  return (
    <section aria-label="Replay" data-tone="accent" className="border-b border-fill/40 bg-surface">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 bg-fill/15 px-3 py-2 sm:px-5">
        <p className="flex h-7 items-baseline gap-2 text-tone">
          <History aria-hidden className="size-4 self-center" />
          <span className="font-semibold max-sm:sr-only">Replay of</span>
          {at === NO_TIME ? "…" : <Moment at={at} />}
        </p>
        <div className="flex h-5 min-w-0 flex-1 items-center gap-3 max-md:order-1 max-md:basis-full">
          {incident && (
            <PlaceLink
              to={{ view: "incidents" }}
              title={incident.title}
              className="truncate font-medium hover:underline md:max-w-1/2 md:shrink-0"
            >
              {incident.title}
            </PlaceLink>
          )}
          {frame?.state.run.demo && (
            <span className="rounded-sm border border-fill/40 px-1 text-2xs text-tone">Demo</span>
          )}
          {frame && <LastChange className={incident && "max-sm:sr-only"} />}
        </div>
        <div className="ml-auto flex gap-2">
          <KeysHelp hasLive={hasLive} />
          {hasLive && (
            <button aria-keyshortcuts="L" className="button-primary" onClick={goLive}>
              <Radio aria-hidden className="size-3.5 max-sm:hidden" />
              Return to live
            </button>
          )}
        </div>
        <div className="order-2 flex basis-full items-center gap-2 sm:gap-3">
          <PlayerControls />
          <Scrubber />
        </div>
      </div>
      {frame?.gap && <GapNotice gap={frame.gap} />}
    </section>
  );
}
