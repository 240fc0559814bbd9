import { Route } from "lucide-react";
import type { ReactNode } from "react";
import { useFollow } from "@/components/data/stream/stream-provider";
import { useObjects } from "@/components/data/stream/use-fetched";
import { useSelected } from "@/components/data/stream/use-stream";
import { PlaceLink } from "@/components/ui/place-link";
import { namesOfRoute } from "@/lib/protocol/find-route";

const MOST_OF_A_SOURCE = 5;

/**
 * The routes that a search names. One that has no upstream, such as a redirect, is in no other list.
 * `children` stand in while there are none.
 */
export function FoundRoutes({ query, children }: { query: string; children?: ReactNode }) {
  const sources = [...useSelected().watches.values()].filter(({ kind }) => kind !== "kubernetes");
  return (
    <>
      <ul aria-label="Routes" className="peer divide-y overflow-y-auto not-empty:border-t">
        {sources.map(({ id }) => (
          <RoutesOf key={id} watch={id} query={query} />
        ))}
      </ul>
      <div className="contents peer-has-[a]:hidden">{children}</div>
    </>
  );
}

function RoutesOf({ watch, query }: { watch: string; query: string }) {
  useFollow("watches", watch);
  // A route's id starts with the name of its source, where its key has the prefix.
  const { data, error } = useObjects({ watch, route: query.replaceAll(`${watch}/`, "/") });
  if (error) {
    return <li className="px-4 py-2 text-muted">The routes of {watch} could not be searched.</li>;
  }
  const routes = data?.pages[0]?.objects ?? [];
  return (
    <>
      {routes.slice(0, MOST_OF_A_SOURCE).map(({ key, summary }) => {
        const [name = key, ...others] = namesOfRoute(summary);
        return (
          <li key={key}>
            <PlaceLink
              to={{ view: "watches", watch, object: key }}
              data-row
              className="row flex gap-2.5 px-4 py-2"
            >
              <Route aria-hidden className="mt-0.5 size-4 shrink-0 text-muted" />
              <div className="min-w-0">
                <p className="wrap-anywhere">
                  <span className="mr-1 font-medium">{name}</span>{" "}
                  <span className="text-muted">route of {watch}</span>
                </p>
                <p className="truncate text-muted">{[...others, key].join(" · ")}</p>
              </div>
            </PlaceLink>
          </li>
        );
      })}
      {routes.length > MOST_OF_A_SOURCE && (
        <li className="px-4 py-2 text-muted">More routes of {watch} match.</li>
      )}
    </>
  );
}
