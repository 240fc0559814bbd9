import { useQuery } from "@tanstack/react-query";
import { useRecording } from "../data/replay/use-replay";
import { fetchApi } from "../data/stream/fetch-api";
import { queryKeys } from "../data/stream/query-cache";
import { PlaceLink } from "./place-link";
import { Mark } from "./status";
import type { EventOf } from "@/lib/core/events";
import type { Problem } from "@/lib/core/problems";
import { describeFields } from "@/lib/kinds/watch/diff-summaries";
import { formatAge } from "@/lib/util/format";

const MOST_SHOWN = 3;

/** What changed just before a problem, in the things that it depends on. That need not be its cause. */
export function ChangesBefore({ objects, since }: Pick<Problem, "objects" | "since">) {
  const { key, path } = useRecording();
  const params = { objects: JSON.stringify(objects), before: since };
  const { data, error } = useQuery({
    queryKey: queryKeys.replayed(key, "changes", params),
    queryFn: ({ signal }) =>
      fetchApi<{ changes: EventOf<"object.changed">[] }>(path("changes"), params, signal),
  });
  if (error)
    return (
      <p className="pb-2 pl-10.5 text-xs text-muted">The changes before it could not be loaded.</p>
    );
  if (!data?.changes.length) return null;
  return (
    <ul
      aria-label="Changes just before it"
      className="mr-4 mb-2 ml-10.5 overflow-hidden rounded-md border text-xs"
    >
      {data.changes.slice(0, MOST_SHOWN).map((change) => (
        <li key={change.seq}>
          <PlaceLink
            to={{ view: "watches", watch: change.watch, object: change.key }}
            className="row flex gap-2 px-2.5 py-1.5"
          >
            <Mark of={change.change} className="mt-0.5 size-3" />
            <span className="min-w-0 wrap-anywhere">
              <span className="text-muted">
                {formatAge(Date.parse(since) - Date.parse(change.at))} before,{" "}
              </span>
              <span className="font-mono">{change.key}</span>{" "}
              <span className="text-muted">
                was {change.change}
                {change.by !== undefined && ` by the client ${change.by}`}
              </span>
              {change.change === "modified" &&
                describeFields(change, 3).map((field) => (
                  <span key={field} className="block font-mono">
                    {field}
                  </span>
                ))}
            </span>
          </PlaceLink>
        </li>
      ))}
    </ul>
  );
}
