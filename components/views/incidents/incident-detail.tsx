import { ArrowLeft, Play, Presentation } from "lucide-react";
import { useMemo } from "react";
import { goTo } from "@/components/data/address/address";
import { intervalOf } from "@/components/data/replay/use-kept";
import { usePlayer, useReplay } from "@/components/data/replay/use-replay";
import { useLiveRun } from "@/components/data/stream/use-live";
import { Panel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import type { Incident } from "@/lib/protocol/answers";
import { NotesPanel } from "../notes/notes-panel";
import { useNotes } from "../notes/use-notes";
import { TimelineLanes } from "../timeline/timeline-lanes";
import { DeleteIncident, ExportButton } from "./actions";
import { LabBadge, TimeRange } from "./labels";
import { SlideVerdict } from "./slide-verdict";

const losses = {
  saved: "Whatever of it is older than the retention will be gone for good. Its notes stay.",
  imported: "This server's copy and its notes are removed. The file that was imported is not.",
};

export function IncidentDetail({ incident }: { incident: Incident }) {
  const { id, title, origin } = incident;
  const range = useMemo(() => intervalOf(incident), [incident]);
  const isOneOfMany = useLiveRun().incident === undefined;
  const { at = range.from, seek } = useReplay();
  const notes = useNotes(range);
  const { setPlaying } = usePlayer();

  function play() {
    seek(range.from);
    goTo({ view: "overview" });
    setPlaying(true);
  }

  function present() {
    setPlaying(false);
    goTo({ view: "incidents", present: "1" });
  }

  return (
    <section
      aria-label="Details"
      tabIndex={0}
      className="@container flex min-w-0 flex-1 flex-col gap-3 overflow-y-auto *:shrink-0 sm:gap-4"
    >
      <header className="card flex flex-wrap items-start gap-3 px-4 py-3.5">
        {isOneOfMany && (
          <PlaceLink
            to={{ view: "incidents", incident: "", at: "" }}
            keep={["q"]}
            aria-label="Back to the list"
            className="button px-1.5! lg:hidden"
          >
            <ArrowLeft aria-hidden className="size-3.5" />
          </PlaceLink>
        )}
        <div className="min-w-0 flex-1 basis-64">
          <h2 className="text-lg font-semibold tracking-tight wrap-anywhere">{title}</h2>
          <p className="mt-0.5 text-muted">
            {origin === "lab" && (
              <>
                <LabBadge />{" "}
              </>
            )}
            <TimeRange range={range} />
            {origin !== "saved" && " · read-only"}
          </p>
        </div>
        <div className="flex flex-wrap gap-2">
          <button className="button-primary" onClick={present}>
            <Presentation aria-hidden className="size-3.5" />
            Present
          </button>
          <button className="button" onClick={play}>
            <Play aria-hidden className="size-3.5" />
            <span>
              Play<span className="max-sm:sr-only"> from the start</span>
            </span>
          </button>
          <ExportButton range={range} />
          {isOneOfMany && origin !== "lab" && (
            <DeleteIncident id={id} name={title}>
              {losses[origin]}
            </DeleteIncident>
          )}
        </div>
      </header>
      <div className="grid grid-cols-1 gap-3 *:min-h-44 sm:gap-4 @3xl:grid-cols-2 @3xl:*:h-56! @3xl:*:max-h-none!">
        <NotesPanel notes={notes} target={{ from: at }} today={range.from} go={seek} />
        <Panel title="At this moment" className="">
          <SlideVerdict most={8} />
        </Panel>
      </div>
      <section aria-label="Lanes" className="card overflow-clip">
        <TimelineLanes range={range} />
      </section>
    </section>
  );
}
