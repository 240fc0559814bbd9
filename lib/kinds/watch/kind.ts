import { describeFields } from "./diff-summaries";
import type { EventOf } from "@/lib/core/events";
import type { Draft } from "@/lib/core/state";
import { readTrail } from "@/lib/model/assessment";
import { gistOf, redactError, type CardScope } from "@/lib/model/card";
import { oneOf, type Description, type Kind } from "@/lib/model/kind";
import { extend, mark } from "@/lib/model/trail";
import { plural } from "@/lib/util/format";
import {
  assessWatch,
  elapseWatch,
  stormOf,
  watchAlerts,
  watchPlace,
  watchReadings,
} from "./assess";
import {
  describeCounts,
  resyncCauses,
  watchEvents,
  watchRow,
  watchStatus,
  type ChangeDigest,
  type Watch,
} from "./watch";

type Change = EventOf<"object.changed"> | ChangeDigest;

const GROWTH = { added: 1, modified: 0, deleted: -1 };
/** What a watch's own report of its status puts an end to. */
const heardFrom = { silentSince: undefined, lastKnown: undefined };

export const watchKind: Kind<Watch, typeof watchEvents> = {
  nouns: ["watch", "watches"],
  counted: true,
  row: watchRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ id }) => ({ watch: id }),
  events: watchEvents,
  apply: {
    "watch.added": ({ seq, at, type, watch: id, resumed, ...spec }, { watches }) => {
      const before = watches.get(id);
      watches.set(id, {
        id,
        revision: "0",
        objects: 0,
        resyncs: 0,
        reconnects: 0,
        confirmedAt: null,
        changedAt: null,
        resyncTrail: [],
        strip: before?.strip,
        ...(resumed && { ...before, ...heardFrom, error: undefined, retryAt: undefined }),
        ...spec,
        gateways: spec.gateways,
        status: "syncing",
        since: at,
        trail: extend(before?.trail ?? [], at, "syncing"),
      });
    },
    "watch.removed": ({ watch }, { watches }) => watches.delete(watch),
    "watch.status": ({ at, watch: id, to, error, retryAt, reconnects, confirmedAt }, { watches }) =>
      watches.update(id, (watch) => ({
        ...heardFrom,
        status: to,
        since: to === watch.status ? watch.since : at,
        error,
        retryAt,
        reconnects,
        confirmedAt,
        lastError: error === undefined ? watch.lastError : { at, message: error },
        trail: extend(watch.trail, at, to),
      })),
    "watch.listed": ({ watch, revision, store, objects }, { watches }) =>
      watches.note(watch, () => ({ revision, store, objects })),
    "watch.resynced": ({ at, watch: id, to: revision, store, cause }, draft) =>
      draft.watches.update(id, (watch) => {
        const resyncTrail = mark(watch.resyncTrail, at, cause);
        const storm = stormOf({ ...watch, resyncTrail }, at, draft);
        return { revision, store, resyncs: watch.resyncs + 1, resyncTrail, storm };
      }),
    "watch.audited": ({ at, watch, error }, { watches }) =>
      watches.update(watch, ({ audit }) => ({
        audit:
          error === undefined ? { at } : { at, error, failingSince: audit?.failingSince ?? at },
      })),
    "object.changed": (event, draft) => countChange(draft, event, GROWTH[event.change]),
    "objects.digest": (event, draft) => countChange(draft, event, event.added - event.deleted),
    heartbeat: (event, { watches }) => {
      for (const { id, ...seen } of event.watches) watches.note(id, () => seen);
    },
  },
  elapse: elapseWatch,
  unobserved: (watch, since) => ({
    ...watch,
    lastKnown: watch.lastKnown ?? watch.status,
    status: "syncing",
    since,
    error: undefined,
    retryAt: undefined,
    silentSince: undefined,
    trail: extend(watch.trail, since, "syncing"),
  }),
  assess: assessWatch,
  lanes: { kind: "watches", title: "Watches" },
  strip: ({ strip, trail }) => strip ?? readTrail(trail, watchReadings),
  describe: {
    "watch.status": ({ watch, from, to, error: detail }) => {
      if (from === to) return undefined;
      const { tone: mark, label } = watchReadings[to];
      const happened = to === "failed" ? "failed" : `is ${label.toLowerCase()}`;
      return { mark, subject: watch, happened, detail, place: watchPlace(watch), lane: watch };
    },
    "watch.resynced": (event) => ({
      mark: "resync",
      subject: event.watch,
      happened: "resynced",
      detail: `${resyncCauses[event.cause]}, ${event.from} → ${event.to}: ${describeCounts(event)}`,
      place: { view: "watches", watch: event.watch, tab: "resyncs", resync: String(event.seq) },
      lane: event.watch,
    }),
    "object.changed": describeChange,
    "objects.digest": describeChange,
  },
  alerts: watchAlerts,
  gauges: [
    {
      name: "watch_status",
      help: "1 for a watch's present status. None is 1 while it is stalled.",
      read: ({ id: watch, status, silentSince }) =>
        oneOf("status", watchStatus.options, silentSince ? undefined : status, { watch }),
    },
    {
      name: "watch_revision",
      help: "The revision up to which a watch is complete.",
      read: ({ id: watch, revision }) => [[{ watch }, Number(revision)]],
    },
    {
      name: "watch_objects",
      help: "The objects that a watch holds.",
      read: ({ id: watch, objects }) => [[{ watch }, objects]],
    },
    {
      name: "watch_confirmed_timestamp_seconds",
      help: "When a watch was last shown to be alive.",
      read: ({ id: watch, confirmedAt }) =>
        confirmedAt === null ? [] : [[{ watch }, Date.parse(confirmedAt) / 1000]],
    },
  ],
  cards: ["overview", "watches", "clusters", "timeline"],
  isOnCard: picksWatch,
  forCard: ({ store, gateways, cluster, error, lastError, audit, ...rest }, card) => ({
    ...rest,
    cluster: card.shows("clusters", cluster) ? cluster : undefined,
    error: redactError(error),
    lastError: lastError && { at: lastError.at, message: gistOf(lastError.message) },
    audit: audit && { ...audit, error: redactError(audit.error) },
  }),
};

/** A cluster brings its own watches, without which it would look better than it is. */
export function picksWatch(
  { id, target, cluster }: Pick<Watch, "id"> & Partial<Watch>,
  card: CardScope,
): boolean {
  return (
    card.picks(["overview", "watches", "timeline"], id, target) || card.shows("clusters", cluster)
  );
}

function countChange({ watches }: Draft, event: Change, growth: number): void {
  watches.note(event.watch, (watch) => ({
    objects: watch.objects + growth,
    // An inferred change may be older than the cursor. The resync that found it moves the cursor.
    revision: event.inferred ? watch.revision : event.revision,
    changedAt: event.at,
  }));
}

function describeChange(event: Change): Description {
  const { watch, key, change, revision, inferred } = event;
  const detail = inferred ? `${watch}, found by a resync` : `${watch}, revision ${revision}`;
  const where = { detail, kind: "changes", lane: watch };
  if (event.type === "objects.digest" && event.added + event.modified + event.deleted > 1) {
    return {
      ...where,
      mark: "modified",
      subject: plural(event.added + event.modified + event.deleted, "change"),
      happened: `(${describeCounts(event)})`,
      place: { view: "watches", watch, tab: "changes" },
    };
  }
  const place = { view: "watches", watch, object: key } as const;
  const fields = event.type === "object.changed" && event.fields ? describeFields(event, 2) : [];
  return {
    ...where,
    detail: [...fields, detail].join(", "),
    mark: change,
    subject: key,
    happened: `was ${change}`,
    place,
  };
}
