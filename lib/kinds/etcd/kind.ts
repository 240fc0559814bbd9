import { redactError, type CardScope } from "@/lib/model/card";
import type { Gauge, Kind, Sample } from "@/lib/model/kind";
import {
  assessEtcd,
  etcdAlerts,
  etcdReadings,
  isHeard,
  LEADER_WINDOW_MS,
  reasonOf,
} from "./assess";
import { etcdEvents, etcdPlace, etcdRow, spareOf, type Etcd } from "./etcd";
import { spaceOf } from "./space";

const HAPPENED: Record<Etcd["status"], string> = {
  has_leader: "has a quorum",
  no_leader: "has no quorum",
  unreachable: "is unreachable",
  refused: "refuses to give its status",
  unknown: "is not known",
};

export const etcdKind: Kind<Etcd, typeof etcdEvents> = {
  nouns: ["etcd cluster", "etcd clusters"],
  counted: true,
  row: etcdRow,
  keyOf: ({ name }) => name,
  belongsTo: ({ name }) => ({ source: name }),
  events: etcdEvents,
  apply: {
    "etcd.configured": ({ etcd: name, watches, backs, at }, { etcds }) =>
      etcds.set(name, {
        name,
        status: "unknown",
        alarms: [],
        strays: [],
        since: at,
        stale: false,
        leaderChanges: [],
        ...etcds.get(name),
        watches,
        backs,
      }),
    "etcd.observed": ({ etcd, at, status, error, voters, alarms, strays }, { etcds }) =>
      etcds.update(etcd, (before) => ({
        ...{ status, error, voters, alarms, strays },
        stale: false,
        since: before.status === status && !before.stale ? before.since : at,
        alarmedSince: alarms.length > 0 ? (before.alarmedSince ?? at) : undefined,
      })),
    "etcd.leader": ({ etcd, at, leader, term, election }, { etcds }) =>
      etcds.update(etcd, ({ leaderChanges }) => ({
        leader,
        term,
        leaderChanges: recent(election?.changed ? [...leaderChanges, at] : leaderChanges, at),
      })),
    "etcd.database": ({ etcd, at, database }, { etcds }) =>
      etcds.update(etcd, ({ space: before }) => {
        const is = spaceOf(database, before?.is);
        return { database, space: is && { is, since: before?.is === is ? before.since : at } };
      }),
    "etcd.removed": ({ etcd }, { etcds }) => etcds.delete(etcd),
  },
  elapse(etcd, at) {
    const leaderChanges = recent(etcd.leaderChanges, at);
    return leaderChanges.length === etcd.leaderChanges.length ? etcd : { ...etcd, leaderChanges };
  },
  unobserved: (etcd, since) => (etcd.stale ? etcd : { ...etcd, stale: true, since }),
  assess: assessEtcd,
  lanes: { kind: "etcd", title: "etcd" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "etcd.observed": (event) => {
      const { etcd, from = "has_leader", status } = event;
      if (from === status) return undefined;
      const { tone: mark } = etcdReadings[status];
      return { ...about(etcd), mark, happened: HAPPENED[status], detail: reasonOf(event) };
    },
    "etcd.leader": ({ etcd, leader, term, election }) => {
      if (!election) return undefined;
      const { changed, previous } = election;
      const details = [term && `term ${term}`, changed && previous && `${previous} led before`];
      return {
        ...about(etcd),
        mark: "modified",
        happened: leader
          ? `elected ${leader} as leader${changed ? "" : " again"}`
          : "elected a leader",
        detail: details.filter(Boolean).join("; ") || undefined,
      };
    },
  },
  alerts: etcdAlerts,
  gauges: [
    gauge("etcd_has_leader", "1 while a member of an etcd has a leader.", ({ status }) =>
      Number(status === "has_leader"),
    ),
    gauge(
      "etcd_failures_tolerated",
      "How many more members can fail, if those that are not checked are up.",
      ({ voters }) => voters && Math.max(spareOf(voters), 0),
    ),
    gauge(
      "etcd_recent_leader_changes",
      "Changes of leader in the last 10 minutes.",
      ({ leaderChanges }) => leaderChanges.length,
    ),
    {
      name: "etcd_alarm",
      help: "1 for each alarm that an etcd has raised.",
      read: (etcd) =>
        isHeard(etcd) ? etcd.alarms.map((alarm): Sample => [{ etcd: etcd.name, alarm }, 1]) : [],
    },
    gauge(
      "etcd_db_size_bytes",
      "The size of the fullest member's database, to within 5%.",
      ({ database }) => database?.size,
    ),
    gauge(
      "etcd_db_in_use_bytes",
      "How much of that database is not free pages.",
      ({ database }) => database?.inUse,
    ),
    gauge("etcd_quota_bytes", "That database's quota.", ({ database }) => database?.quota),
  ],
  cards: ["overview", "clusters", "timeline"],
  isOnCard: picksEtcd,
  forCard: (etcd, card) => ({
    ...etcd,
    error: redactError(etcd.error),
    strays: [],
    watches: etcd.watches.map((watch) => (card.shows("watches", watch) ? watch : "")),
    backs: etcd.backs.filter((cluster) => card.shows("clusters", cluster)),
  }),
};

function picksEtcd({ name, backs }: Etcd, card: CardScope): boolean {
  return card.picks(etcdKind.cards, name, ...backs);
}

function recent(times: string[], now: string): string[] {
  return times.filter((at) => Date.parse(now) - Date.parse(at) < LEADER_WINDOW_MS);
}

function about(etcd: string) {
  return { subject: `etcd ${etcd}`, place: etcdPlace(etcd), lane: etcd };
}

function gauge(name: string, help: string, read: (etcd: Etcd) => number | undefined): Gauge<Etcd> {
  return {
    name,
    help,
    read(etcd) {
      const value = isHeard(etcd) ? read(etcd) : undefined;
      return value === undefined ? [] : [[{ etcd: etcd.name }, value]];
    },
  };
}
