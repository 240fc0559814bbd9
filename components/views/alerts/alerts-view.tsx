import { useQuery } from "@tanstack/react-query";
import { BellOff } from "lucide-react";
import type { AlertReport } from "@/lib/alerts/alert";
import { ShownContext, useIsLive, type Shown } from "@/components/data/replay/use-replay";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useLiveRun, useLiveStatus } from "@/components/data/stream/use-live";
import { Empty } from "@/components/ui/empty";
import { Fetched } from "@/components/ui/fetched";
import { Notice } from "@/components/ui/notice";
import { AlertBoard } from "./alert-board";
import { alertsSample } from "./receiver-list";

const present: Shown = { status: "live" };

/** Alerts are not recorded, so this view keeps the present's clock wherever the cursor is. */
export function AlertsView() {
  const isLive = useIsLive();
  const isStale = useLiveStatus() === "reconnecting";
  if (useLiveRun().incident !== undefined) {
    return (
      <Empty Icon={BellOff} title="An incident file has no alerts">
        <h1 className="sr-only">Alerts</h1>
        This server only shows a recording. It watches nothing and pages nobody. The timeline has
        what went wrong.
      </Empty>
    );
  }
  return (
    <ShownContext value={present}>
      <div
        data-stale={isStale || undefined}
        className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-3 p-3 sm:gap-4 sm:p-5"
      >
        {!isLive && (
          <Notice tone="busy">
            This view shows the present, not the moment that is replayed.
            {isStale && " The link to the server is lost, so it may be out of date."}
          </Notice>
        )}
        <Report />
      </div>
    </ShownContext>
  );
}

function Report() {
  const query = useQuery({
    queryKey: queryKeys.alerts,
    queryFn: ({ signal }) => fetchApi<AlertReport>("alerts", {}, signal),
  });
  // A failed refresh must not take away the last answer, or a silence that is being written.
  const error = query.data ? null : query.error;
  return (
    <Fetched query={{ ...query, error, isRefetching: false }} what="the alerts">
      {(report) => (
        <>
          {query.error && (
            <Notice tone="warn">This may be out of date. {query.error.message}</Notice>
          )}
          {report.enabled ? (
            <AlertBoard report={report} isCurrent={!query.error} />
          ) : (
            <Empty Icon={BellOff} title="Alerts are off" config={alertsSample}>
              <h1 className="sr-only">Alerts</h1>
              Nothing is judged, and nobody is told. Add a webhook, Slack or Alertmanager to the
              config. It applies without a restart.
            </Empty>
          )}
        </>
      )}
    </Fetched>
  );
}
