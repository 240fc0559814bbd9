import type { Readable, State } from "@/lib/core/state";
import { removed, unsure } from "@/lib/model/alert-rule";
import { problemId, type Assessment, type Reading } from "@/lib/model/assessment";
import type { Kind } from "@/lib/model/kind";
import type { Place } from "@/lib/model/place";
import { capitalise, formatMoment, formatSome } from "@/lib/util/format";
import {
  certificateEvents,
  certificateName,
  certificateRow,
  PAGE_DAYS,
  urgencyAt,
  WARN_DAYS,
  type Certificate,
  type Urgency,
} from "./certificate";
import { isHeard } from "../etcd/assess";
import { etcdPlace } from "../etcd/etcd";

const LANE = { id: "Certificates", name: "Certificates" };
/** After a start, each certificate is met again within this time, unless its holder is down. */
const SETTLING_MS = 60_000;

const ending = (days: number) => ({
  one: `ends within ${days} days`,
  many: `end within ${days} days`,
});

const states: Record<Urgency, { reading: Reading; words?: { one: string; many: string } }> = {
  none: { reading: { tone: "ok", label: "Valid" } },
  warn: { reading: { tone: "warn", label: "Expiring" }, words: ending(WARN_DAYS) },
  page: { reading: { tone: "bad", label: "About to expire" }, words: ending(PAGE_DAYS) },
  expired: {
    reading: { tone: "bad", label: "Expired" },
    words: { one: "has expired", many: "have expired" },
  },
};

export const certificateKind: Kind<Certificate, typeof certificateEvents> = {
  nouns: ["certificate", "certificates"],
  counted: false,
  row: certificateRow,
  keyOf: ({ id }) => id,
  belongsTo: ({ role, cluster, source, holders }) =>
    role === "node" ? { addresses: holders } : { cluster, source },
  events: certificateEvents,
  apply: {
    "certificate.seen": ({ seq, at, type, ...seen }, { certificates }) => {
      const { urgency = "none", since = at } = certificates.get(seen.id) ?? {};
      certificates.set(seen.id, elapse({ ...seen, urgency, since }, at));
    },
    "certificate.removed": ({ id }, { certificates }) => certificates.delete(id),
  },
  elapse,
  // It may have been replaced meanwhile.
  unobserved: () => undefined,
  assess: assessCertificate,
  lanes: { kind: "other", title: "Other" },
  strip: ({ urgency, since }) =>
    urgency === "none" ? [] : [{ at: since, value: states[urgency].reading }],
  describe: {
    "certificate.removed": ({ was }) =>
      was === undefined
        ? undefined
        : { mark: "ok", subject: capitalise(was), happened: "is no longer in use", lane: LANE.id },
  },
  alerts: [
    {
      kind: "certificate_expiring",
      label: "Certificate expiring",
      severity: "critical",
      ending: (id, state) =>
        Date.parse(state.at) - Date.parse(state.run.startedAt) < SETTLING_MS ||
        isHolderSilent(id, state)
          ? unsure("it has not been looked for yet")
          : removed("it is no longer in use"),
      place: () => ({ view: "overview" }),
    },
  ],
  gauges: [
    {
      name: "certificate_expiry_timestamp_seconds",
      help: "When a certificate ends. Of upstream nodes and SSL objects, only those within 30 days.",
      read: ({ id: certificate, role, cluster = "", source = "", endsAt }) =>
        endsAt === undefined
          ? []
          : [[{ certificate, role, cluster, source }, Date.parse(endsAt) / 1000]],
    },
  ],
  cards: ["overview"],
  isOnCard: ({ cluster, source, holders }, card) =>
    card.is(["overview"]) &&
    (card.shows("clusters", cluster) ||
      card.shows("watches", source) ||
      card.picks(["overview"], cluster ?? source ?? holders[0])),
  // Its holders may be addresses that the card's filter leaves out.
  forCard: ({ commonName, ...rest }) => ({
    ...rest,
    holders: rest.role === "node" || rest.role === "ssl" ? rest.holders.slice(0, 1) : [],
  }),
};

/** An id begins with its cluster or its source. While that is silent, nothing shows what it serves. */
function isHolderSilent(id: string, { clusters, watches, etcds }: State): boolean {
  const owner = /^(.*)\/(?:apiServer|etcd|client|ssl)\//.exec(id)?.[1] ?? "";
  const [cluster, watch, etcd] = [clusters.get(owner), watches.get(owner), etcds.get(owner)];
  if (cluster) return cluster.stale || (cluster.observed ?? "unreachable") === "unreachable";
  return watch ? watch.status !== "live" : etcd !== undefined && !isHeard(etcd);
}

function elapse(certificate: Certificate, at: string): Certificate {
  const urgency = urgencyAt(certificate, at);
  if (urgency === certificate.urgency) return certificate;
  return {
    ...certificate,
    urgency,
    since: certificate.urgency === "none" ? at : certificate.since,
  };
}

export function assessCertificate(certificate: Certificate, state: Readable): Assessment {
  const { id, holders, holderCount, commonName, endsAt, urgency, since } = certificate;
  const name = certificateName(certificate);
  const about = { name: capitalise(name), place: placeOf(certificate, state), since };
  if (endsAt === undefined) {
    const why = "The SSL object holds no certificate that can be read, or only a reference to one.";
    return {
      ...about,
      reading: { tone: "off", label: "Not readable" },
      reason: why,
      lane: false,
      faults: [],
      unchecked: [{ what: name, why, fix: "Watch its expiry where it is kept." }],
    };
  }
  const { reading, words } = states[urgency];
  const reason = [
    `it ${urgency === "expired" ? "ended" : "ends"} at ${formatMoment(Date.parse(endsAt), "utc")}`,
    commonName && `issued to ${commonName}`,
    holders.length > 0 && `found at ${formatSome(holders, holderCount)}`,
  ]
    .filter(Boolean)
    .join("; ");
  if (!words) return { ...about, reading, reason, lane: false, faults: [] };

  const fault = {
    ...{ kind: "certificate_expiring", subject: id, reading, reason, since },
    title: `${name} ${words.one}`,
    several: `certificates ${words.many}`,
    name,
    redundant: urgency !== "expired",
    pages: urgency !== "warn",
    explains: urgency === "expired" ? failuresOf(certificate) : [],
  };
  return { ...about, reading, reason, lane: LANE, faults: [fault] };
}

/** What stops working once it has expired. */
function failuresOf({ role, cluster, source }: Certificate): string[] {
  if (cluster !== undefined) return [problemId("cluster_unauthorized", cluster)];
  return source === undefined || role === "ssl" ? [] : [problemId("watch_down", source)];
}

function placeOf({ cluster, source, holders: [q] }: Certificate, { watches }: Readable): Place {
  if (cluster !== undefined) return { view: "clusters", cluster };
  if (source === undefined) return { view: "upstreams", q };
  return watches.get(source) ? { view: "watches", watch: source } : etcdPlace(source);
}
