import { ChevronRight } from "lucide-react";
import { useShownState } from "@/components/data/stream/use-stream";
import { Part } from "@/components/ui/detail";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import type { State } from "@/lib/core/state";
import { clusterPlace } from "@/lib/kinds/cluster/cluster";
import { readNode } from "@/lib/kinds/node/assess";
import type { UpstreamNode } from "@/lib/kinds/node/node";
import type { Pod } from "@/lib/kinds/node/pod";
import { assessObject } from "@/lib/kinds/object/assess";
import { objectId } from "@/lib/kinds/object/object";
import { trafficOf, type Upstream } from "@/lib/kinds/upstream/upstream";
import type { Reading } from "@/lib/model/assessment";
import type { Place } from "@/lib/model/place";
import { formatList, formatSome } from "@/lib/util/format";

interface Stop {
  kind: string;
  name: string;
  /** Absent where nothing is known against it, which is not to say that it is well. */
  reading?: Reading;
  place?: Place;
}

/** The way from a route to the machine that answers it. */
export function NodePath({ node, upstream }: { node: UpstreamNode; upstream: Upstream }) {
  const state = useShownState();
  const { pod, ambiguous } = node;
  if (ambiguous) {
    return (
      <Part title="Behind it">
        <p className="text-muted">
          Pods in {formatList(ambiguous)} have this address. Say which cluster the gateway{" "}
          <code className="text-xs">fronts</code> in the config.
        </p>
      </Part>
    );
  }
  if (!pod) return null;

  const { routes, routeCount } = trafficOf(upstream);
  const stops: Stop[] = [
    ...(routeCount > 0
      ? [{ kind: routeCount > 1 ? "Routes" : "Route", name: formatSome(routes, routeCount) }]
      : []),
    { kind: "Upstream node", name: node.address, reading: readNode(node) },
    ...stopsOf(pod, state),
  ];
  const isStale = pod.watch !== undefined && state.watches.get(pod.watch)?.status !== "live";
  return (
    <Part title={`From the route to the cluster node, in ${pod.cluster}`}>
      <ol className="flex flex-wrap gap-x-1 gap-y-1.5">
        {stops.map((stop, index) => (
          <li key={stop.kind} className="flex max-w-full gap-1">
            {index > 0 && (
              <ChevronRight aria-hidden className="size-3.5 shrink-0 self-center text-muted" />
            )}
            <Box {...stop} />
          </li>
        ))}
      </ol>
      {isStale && (
        <p className="text-muted">
          The watch on its pod is not live, so the address may have moved.
        </p>
      )}
    </Part>
  );
}

function stopsOf({ cluster, key, watch, owners, node }: Pod, state: State): Stop[] {
  function stop(kind: string, name: string, place: Place, title = kind): Stop {
    const row = state.objects.get(objectId({ cluster, kind, key: name }));
    const judged = row && !row.gone ? assessObject(row, state) : undefined;
    return { kind: title, name, reading: judged?.reading, place: judged?.place ?? place };
  }
  const workload = owners.at(-1);
  const home = clusterPlace(cluster);
  return [
    stop("Pod", key, watch === undefined ? home : { view: "watches", watch, object: key }),
    ...(workload ? [stop(workload.kind, workload.key, home)] : []),
    ...(node === undefined ? [] : [stop("Node", node, home, "Cluster node")]),
  ];
}

function Box({ kind, name, reading, place }: Stop) {
  const layout = "flex max-w-full min-w-0 flex-col rounded-md border px-2 py-1.5 text-xs";
  const content = (
    <>
      <span className="text-muted">{kind}</span>
      <span title={name} className="truncate font-mono">
        {name}
      </span>
      {reading && <Status reading={reading} className="mt-0.5" />}
    </>
  );
  return place ? (
    <PlaceLink to={place} className={`row ${layout}`}>
      {content}
    </PlaceLink>
  ) : (
    <div className={layout}>{content}</div>
  );
}
