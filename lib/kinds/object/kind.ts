import type { Draft, Readable } from "@/lib/core/state";
import { SEE_FULL_VIEW, type CardScope } from "@/lib/model/card";
import type { Description, Kind } from "@/lib/model/kind";
import { assessObject, laneOf, nameOf, objectAlerts, objectPlace, predicatesOf } from "./assess";
import {
  objectEvents,
  objectRow,
  type ObjectEnding,
  type ObjectRow,
  objectId,
  UNNAMED,
} from "./object";
import { followOrigins, heardSince, markStale } from "./origin";
import { explain } from "./verdict";

/** Longer than an alert takes to resolve. */
const GONE_KEPT_MS = 15 * 60_000;

const endings: Record<ObjectEnding, Pick<Description, "mark" | "happened">> = {
  recovered: { mark: "ok", happened: "is no longer unhealthy" },
  deleted: { mark: "deleted", happened: "was deleted while unhealthy" },
  unwatched: { mark: "off", happened: "is no longer checked" },
};

export const objectKind: Kind<ObjectRow, typeof objectEvents> = {
  nouns: ["unhealthy object", "unhealthy objects"],
  counted: false,
  row: objectRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ cluster, labels }) => ({ cluster, labels }),
  events: objectEvents,
  apply: {
    "object.unhealthy": ({ seq, at, type, again, ...object }, draft) => {
      const before = draft.objects.get(object.id);
      const goesOn = before && !before.gone && before.problem === object.problem;
      const { serial, since } = goesOn ? before : { serial: seq, since: at };
      const row = { ...object, serial, since, strip: before?.strip };
      draft.objects.set(object.id, settle(row, at, draft));
    },
    "object.cleared": ({ at, id, how }, draft) => clear(draft, (row) => row.id === id, at, how),
    "object.cordoned": () => undefined,
    ...followOrigins((at, draft: Draft) => draft.objects.revise((row) => settle(row, at, draft))),
    "watch.removed": ({ at, watch }, draft) =>
      clear(draft, (row) => row.watch === watch, at, "unwatched"),
    "cluster.removed": ({ at, cluster }, draft) =>
      clear(draft, (row) => row.cluster === cluster, at, "unwatched"),
  },
  elapse: (row, at, state) =>
    row.gone && Date.parse(at) - Date.parse(row.gone.at) > GONE_KEPT_MS
      ? undefined
      : settle(row, at, state),
  unobserved: settle,
  assess: assessObject,
  lanes: { kind: "objects", title: "Objects" },
  heardSince,
  strip: ({ strip = [] }) => strip,
  describe: {
    "object.unhealthy": (event) => {
      if (event.again) return undefined;
      const { tone: mark, label, key } = event;
      const [is, are] = predicatesOf(label);
      const [subject, happened] =
        key === "" ? [`more ${laneOf(event).id}`, are] : [nameOf(event), is];
      return { ...about(event), subject, mark, happened, detail: explain(event) };
    },
    "object.cleared": (event) =>
      event.key === "" ? undefined : { ...about(event), ...endings[event.how] },
    "object.cordoned": (event) => ({
      ...about(event),
      mark: "modified",
      happened: event.cordoned ? "was cordoned" : "was uncordoned",
    }),
  },
  alerts: objectAlerts,
  gauges: [
    {
      name: "objects_unlisted",
      help: "How many unhealthy objects of a watch are past the limit, and so have no problem each.",
      read: ({ cluster, watch, builtIn = "", more, staleSince, gone }) =>
        more === undefined || (staleSince ?? gone)
          ? []
          : [[{ cluster, watch: watch ?? builtIn }, more]],
    },
  ],
  cards: ["overview", "clusters"],
  isOnCard: ({ cluster, gone }, card) =>
    !gone && card.is(["overview", "clusters"]) && card.shows("clusters", cluster),
  forCard,
};

/** A card may know that something is unhealthy, and what with, but not what it is called or says. */
function forCard(object: ObjectRow, card: CardScope): ObjectRow {
  const { objects } = card.state;
  const { message, owners, node = "", labels, ...row } = object;
  const { cluster, kind, serial } = row;
  /** By its own row, or else by the first of its parts that is unhealthy. */
  const aliasOf = (owner: { kind: string; key: string }) => {
    const isPart = (other: ObjectRow) =>
      other.cluster === cluster &&
      other.owners?.some((each) => each.kind === owner.kind && each.key === owner.key);
    const known =
      objects.get(objectId({ cluster, ...owner })) ?? [...objects.values()].find(isPart);
    return { kind: owner.kind, key: `${UNNAMED}${known?.serial ?? serial}` };
  };
  return {
    ...row,
    ...(kind !== "Node" && {
      id: objectId({ cluster, kind, key: `${UNNAMED}${serial}` }),
      key: "",
    }),
    ...(owners && { owners: owners.map(aliasOf) }),
    ...(card.shows("objects", objectId({ cluster, kind: "Node", key: node })) &&
      node !== "" && { node }),
    reason: SEE_FULL_VIEW,
  };
}

function settle(row: ObjectRow, at: string, state: Readable): ObjectRow {
  if (row.gone) return row;
  const frozen =
    (row.managed && state.clusters.get(row.cluster)?.frozenSince !== undefined) || undefined;
  return markStale(frozen === row.frozen ? row : { ...row, frozen }, at, state);
}

function clear(draft: Draft, picks: (row: ObjectRow) => boolean, at: string, how: ObjectEnding) {
  draft.objects.revise((row) => {
    if (row.gone || !picks(row)) return row;
    return row.pages && how !== "recovered" ? { ...row, gone: { at, how } } : undefined;
  });
}

function about(object: Parameters<typeof objectPlace>[0]) {
  return { subject: nameOf(object), place: objectPlace(object), lane: laneOf(object).id };
}
