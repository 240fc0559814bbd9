import { useQuery } from "@tanstack/react-query";
import { Presentation } from "lucide-react";
import { useKept } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveRun } from "@/components/data/stream/use-live";
import { useCanEdit } from "@/components/data/use-session";
import { SearchField } from "@/components/ui/controls";
import { Split } from "@/components/ui/detail";
import { Empty } from "@/components/ui/empty";
import { Fetched, Skeleton } from "@/components/ui/fetched";
import { Failure } from "@/components/ui/notice";
import type { IncidentsPage } from "@/lib/protocol/answers";
import { DropZone, ImportButton, useImport } from "./import";
import { IncidentDetail } from "./incident-detail";
import { IncidentList, NoIncidents } from "./incident-list";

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
