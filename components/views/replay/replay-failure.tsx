import { CalendarOff, Unplug } from "lucide-react";
import { useKept } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { reasonOf, ErrorAnswer } from "@/components/data/stream/fetch-api";
import { useLiveRun } from "@/components/data/stream/use-live";
import { Empty } from "@/components/ui/empty";
import { PlaceLink } from "@/components/ui/place-link";

/** Stands in for a view whose moment cannot be shown. No other moment's data takes its place. */
export function ReplayFailure({ error, retry }: { error: Error; retry: () => void }) {
  const { incident, seek } = useReplay();
  const { data: kept, error: keptError, refetch } = useKept(incident);
  const hasLive = useLiveRun().incident === undefined;
  const status = error instanceof ErrorAnswer ? error.status : undefined;
  const noIncident = incident !== undefined && error === keptError;
  const wrongMoment = !noIncident && (status === 400 || status === 404);

  async function goToStart() {
    // Retention may have moved it since it was read.
    const { data = kept } = await refetch();
    if (data) seek(data.from);
  }

  let title = "This moment cannot be shown";
  if (noIncident) title = "This incident cannot be opened";
  else if (status === 404) {
    title =
      incident === undefined
        ? "This moment is no longer kept"
        : "This moment is before the incident";
  }

  return (
    <div role="alert" className="flex flex-1">
      <Empty Icon={status === undefined ? Unplug : CalendarOff} title={title}>
        <p>{reasonOf(error)}</p>
        <div className="mt-4 flex flex-wrap justify-center gap-2 text-ink">
          {wrongMoment ? (
            <button className="button" onClick={() => void goToStart()}>
              Go to the oldest moment
            </button>
          ) : (
            <button className="button" onClick={retry}>
              Try again
            </button>
          )}
          {hasLive && (
            <PlaceLink to={{ view: "incidents", incident: "", at: "" }} className="button">
              See the saved incidents
            </PlaceLink>
          )}
        </div>
      </Empty>
    </div>
  );
}
