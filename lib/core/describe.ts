import { runKind } from "../kinds/run/kind";
import type { Upstream } from "../kinds/upstream/upstream";
import type { Description } from "../model/kind";
import type { EventType, StreamEvent } from "./events";
import { kindOf, tableNames, type Readable, type State } from "./state";

type Names = Pick<Readable, "upstreams">;
type Describe = (event: StreamEvent, state: Names) => Description | undefined;

const describers = new Map(
  [{ ...runKind, lanes: { kind: "other" } }, ...tableNames.map(kindOf)].flatMap(
    ({ describe, lanes }) =>
      Object.entries(describe).map(([type, tell]) => [
        type,
        { tell: tell as Describe, kind: lanes.kind },
      ]),
  ),
);

/** The events that tell of health, as opposed to the content of a watch. */
export const healthEvents = [...describers.keys()].filter(
  (type): type is EventType => type !== "object.changed" && type !== "objects.digest",
);

/** An event in words, or nothing if it is only bookkeeping. */
export function describeEvent(
  event: StreamEvent,
  upstreams: Names["upstreams"],
): Description | undefined {
  const describer = describers.get(event.type);
  const description = describer?.tell(event, { upstreams });
  return description && { kind: describer?.kind, ...description };
}

/** Adds the upstreams that are gone, as far as events or an `earlier` state give their names. */
export function withFormerUpstreams(
  upstreams: State["upstreams"],
  events: readonly StreamEvent[],
  earlier: readonly Upstream[] = [],
): State["upstreams"] {
  const named = events.flatMap((event): Upstream[] =>
    (event.type === "upstream.configured" || event.type === "upstream.removed") && event.name
      ? [{ id: event.upstream, name: event.name, addresses: [], routes: [], notes: [] }]
      : [],
  );
  const gone = [...earlier, ...named].filter(({ id }) => !upstreams.has(id));
  if (gone.length === 0) return upstreams;
  return new Map([...upstreams, ...gone.map((upstream) => [upstream.id, upstream] as const)]);
}
