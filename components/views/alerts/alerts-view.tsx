import { useQuery } from "@tanstack/react-query";
import { BellOff } from "lucide-react";
import { AlertHistory } from "./alert-history";
import type { AlertReport } from "@/lib/alerts/alert";
import { formatLabels } from "@/lib/model/labels";
import { useSelector } from "@/components/data/address/use-labels";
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

/** Only the history follows the cursor. What is firing and silenced keeps the present's clock. */
export function AlertsView() {
  const isLive = useIsLive();
  const isStale = useLiveStatus() === "reconnecting";
  const isFile = useLiveRun().incident !== undefined;
  return (
    <div className="mx-auto flex w-full max-w-7xl flex-1 flex-col gap-3 p-3 sm:gap-4 sm:p-5">
      {!isLive && <AlertHistory />}
      {isFile ? (
        <Empty Icon={BellOff} title="An incident file has no alerts of its own">
          <h1 className="sr-only">Alerts</h1>
          This server only shows a recording. It watches nothing and pages nobody.
        </Empty>
      ) : (
        <ShownContext value={present}>
          <div data-stale={isStale || undefined} className="flex flex-col gap-3 sm:gap-4">
            {!isLive && (
              <Notice tone="busy">
                The rest of this view shows the present, not the moment that is replayed.
                {isStale && " The link to the server is lost, so it may be out of date."}
              </Notice>
            )}
            <Report withHistory={isLive} />
          </div>
        </ShownContext>
      )}
    </div>
  );
}

function Report({ withHistory }: { withHistory: boolean }) {
  const labels = formatLabels(useSelector());
  const query = useQuery({
    queryKey: [...queryKeys.alerts, labels],
    queryFn: ({ signal }) => fetchApi<AlertReport>("alerts", { labels }, signal),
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
            <>
              <AlertBoard report={report} isCurrent={!query.error} />
              {withHistory && <AlertHistory />}
            </>
          ) : (
            <Empty Icon={BellOff} title="Alerts are off" config={alertsSample}>
              <h1 className="sr-only">Alerts</h1>
              Nothing is judged, and nobody is told. Add a webhook, Slack, Teams, PagerDuty or
              Alertmanager to the config. It applies without a restart.
            </Empty>
          )}
        </>
      )}
    </Fetched>
  );
}
