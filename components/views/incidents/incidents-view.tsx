import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, Play, Presentation } from "lucide-react";
import { useMemo } from "react";
import { goTo } from "@/components/data/address/address";
import { useKept } from "@/components/data/replay/use-kept";
import { usePlayer, useReplay } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveRun } from "@/components/data/stream/use-live";
import { useCanEdit } from "@/components/data/use-session";
import { SearchField } from "@/components/ui/controls";
import { Split } from "@/components/ui/detail";
import { Empty } from "@/components/ui/empty";
import { Fetched, Skeleton } from "@/components/ui/fetched";
import { Failure } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { PlaceLink } from "@/components/ui/place-link";
import type { Incident, IncidentsPage } from "@/lib/protocol/answers";
import { intervalOf } from "@/lib/util/interval";
import { NotesPanel } from "../notes/notes-panel";
import { useNotes } from "../notes/use-notes";
import { TimelineLanes } from "../timeline/lanes";
import { DeleteIncident, ExportButton } from "./actions";
import { DropZone, ImportButton, useImport } from "./import";
import { IncidentList, NoIncidents } from "./incident-list";
import { LabBadge, TimeRange } from "./labels";
import { SlideVerdict } from "./slide-verdict";

export function IncidentsView() {
  if (useLiveRun().incident === undefined) return <Library />;
  return (
    <div className="flex min-h-0 flex-1 p-3 sm:p-5">
      <h1 className="sr-only">Incidents</h1>
      <Chosen />
    </div>
  );
}

function Library() {
  const { incident } = useReplay();
  const canEdit = useCanEdit();
  const { importFiles, isPending, error, name, dismiss } = useImport();
  const query = useQuery({
    queryKey: [...queryKeys.incidents, "list"],
    queryFn: ({ signal }) => fetchApi<IncidentsPage>("incidents", {}, signal),
  });
  const page = query.data;
  const hasNoOwn =
    page?.unreadable.length === 0 && page.incidents.every(({ origin }) => origin === "lab");
  const importButton = canEdit && <ImportButton busy={isPending} onFiles={importFiles} />;

  return (
    <>
      {canEdit && <DropZone onFiles={importFiles} />}
      {error && (
        <div className="px-3 pt-3 sm:px-5 sm:pt-5">
          <Failure lead={`${name ?? "That"} was not imported.`} error={error}>
            <button className="font-medium underline" onClick={dismiss}>
              Dismiss
            </button>
          </Failure>
        </div>
      )}
      {hasNoOwn && incident === undefined ? (
        <NoIncidents recordings={page.incidents}>{importButton}</NoIncidents>
      ) : (
        <Split
          title="Incidents"
          wide="detail"
          chosen={incident !== undefined}
          toolbar={
            <>
              <SearchField label="Find an incident" className="flex-1" />
              {importButton}
            </>
          }
          list={
            <Fetched query={query} what="the incidents">
              {(page) => <IncidentList page={page} />}
            </Fetched>
          }
          detail={<Chosen />}
        />
      )}
    </>
  );
}

function Chosen() {
  const { incident: id } = useReplay();
  const incident = useKept(id).data?.incident;
  const canEdit = useCanEdit();
  if (incident) return <IncidentDetail key={id} incident={incident} />;
  return (
    <div className="card flex flex-1 flex-col">
      {id === undefined ? (
        <Empty Icon={Presentation} title="Open an incident">
          Every view then shows it, and you can play it, step through it or present it.
          {canEdit && " To import one, drop its file anywhere on this page."}
        </Empty>
      ) : (
        <Skeleton what="the incident" />
      )}
    </div>
  );
}

const losses = {
  saved: "Whatever of it is older than the retention will be gone for good. Its notes stay.",
  imported: "This server's copy and its notes are removed. The file that was imported is not.",
};

function IncidentDetail({ incident }: { incident: Incident }) {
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
