import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Standing,
  type Unchecked,
} from "@/lib/model/assessment";
import { formatAge, formatList, formatSome } from "@/lib/util/format";
import { describeMargin, etcdPlace, spareOf, type Etcd, type EtcdObservation } from "./etcd";
import { describeSpace } from "./space";

export const LEADER_WINDOW_MS = 10 * 60_000;

export const etcdReadings: Record<Etcd["status"], Reading> = {
  has_leader: { tone: "ok", label: "Healthy" },
  no_leader: { tone: "bad", label: "No quorum" },
  unreachable: { tone: "bad", label: "Unreachable" },
  refused: { tone: "off", label: "Not checked" },
  unknown: { tone: "unknown", label: "Unknown" },
};

/** Whether what the row holds is how things stand now. */
export function isHeard({ status, stale }: Etcd): boolean {
  return !stale && (status === "has_leader" || status === "no_leader");
}

export function assessEtcd(etcd: Etcd): Assessment {
  const own = standingOf(etcd);
  const faults = (
    isHeard(etcd)
      ? [noQuorum(etcd, own), alarm(etcd), leaderFlapping(etcd), shortOfSpace(etcd)]
      : [unheard(etcd, own)]
  ).filter((fault) => fault !== undefined);
  const { reading, reason, since } = faults[0] ?? own;
  return {
    name: etcd.name,
    context: etcd.backs.length > 0 ? `etcd of ${formatList(etcd.backs)}` : "etcd",
    place: etcdPlace(etcd.name),
    sources: [etcd.name, ...etcd.watches, ...etcd.backs],
    reading,
    reason,
    since,
    isUp: isHeard(etcd) && reading.tone !== "bad",
    faults,
    unchecked: uncheckedOf(etcd),
  };
}

function standingOf(etcd: Etcd): Standing {
  const { status, stale, voters, since } = etcd;
  if (stale) return { reading: staleReading, reason: "not observed", since };
  // The members that are failing have the faults.
  const isShort = status === "has_leader" && voters && voters.up + voters.unchecked < voters.total;
  const reading: Reading = isShort ? { tone: "warn", label: "Degraded" } : etcdReadings[status];
  return { reading, reason: reasonOf(etcd), since };
}

export function reasonOf({ status, voters, error }: EtcdObservation): string {
  switch (status) {
    case "has_leader":
      return voters ? describeMargin(voters) : "it has a leader";
    case "no_leader": {
      const outage = "no member that answers has a leader, so reads and writes fail";
      if (!voters || voters.unchecked > voters.total / 2) {
        return `${outage} there. Members that are not checked may still have one`;
      }
      return spareOf(voters) < 0 ? `${outage}: ${describeMargin(voters)}` : outage;
    }
    case "unreachable":
      return `${error ?? "no answer"}; whether it has a quorum is not known`;
    case "refused":
    case "unknown":
      return error ?? "no answer yet";
  }
}

function fault(etcd: Etcd, kind: string, [one, many]: [string, string], standing: Standing): Fault {
  const words = { title: `etcd ${etcd.name} ${one}`, several: `etcd clusters ${many}` };
  return { ...standing, ...words, kind, subject: etcd.name, name: `etcd ${etcd.name}` };
}

/** What follows when an etcd does not serve. */
function consequences({ watches, backs }: Etcd): string[] {
  const ofCluster = ["cluster_not_ready", "cluster_failing_probes", "writes_failing"];
  return [
    ...watches.map((watch) => problemId("watch_down", watch)),
    ...backs.flatMap((cluster) => ofCluster.map((kind) => problemId(kind, cluster))),
  ];
}

/** Where one watch is all that rests on it, that watch's problem already says as much. */
function isToldByWatch({ watches, backs }: Etcd): boolean {
  return watches.length === 1 && backs.length === 0;
}

function unheard(etcd: Etcd, own: Standing): Fault | undefined {
  if (isToldByWatch(etcd)) return undefined;
  if (etcd.stale || etcd.status === "unknown") {
    return fault(etcd, "etcd_unknown", ["is not known yet", "are not known yet"], own);
  }
  if (etcd.status === "refused") return undefined;
  const unreachable = fault(etcd, "etcd_unreachable", ["is unreachable", "are unreachable"], own);
  return { ...unreachable, explains: consequences(etcd), described: true };
}

function noQuorum(etcd: Etcd, own: Standing): Fault | undefined {
  if (etcd.status !== "no_leader") return undefined;
  const lost = fault(etcd, "etcd_no_quorum", ["has no quorum", "have no quorum"], own);
  return { ...lost, explains: consequences(etcd), described: true };
}

function alarm(etcd: Etcd): Fault | undefined {
  const { alarms, alarmedSince: since = etcd.since } = etcd;
  if (alarms.length === 0) return undefined;
  const raised = (label: string, words: [string, string], effect: string) => ({
    ...fault(etcd, "etcd_alarm", words, {
      reading: { tone: "bad", label },
      reason: `alarm ${formatList(alarms)}: ${effect}, then run etcdctl alarm disarm`,
      since,
    }),
    explains: consequences(etcd),
  });
  if (alarms.includes("CORRUPT")) {
    const effect =
      "its members' data differ, and writes fail, though reads work. Replace the corrupt member";
    return raised("Corrupt", ["is corrupt", "are corrupt"], effect);
  }
  if (alarms.includes("NOSPACE")) {
    const effect =
      "writes fail, though reads work. Compact its history, run etcdctl defrag on each member";
    return raised("Out of space", ["is out of space", "are out of space"], effect);
  }
  return raised("Alarm", ["has an alarm", "have an alarm"], "see etcd's log and mend the cause");
}

function leaderFlapping(etcd: Etcd): Fault | undefined {
  const { leaderChanges, voters } = etcd;
  // A rolling restart can depose each member once.
  const since = leaderChanges[Math.max(voters?.total ?? 0, 3)];
  if (since === undefined) return undefined;
  return fault(etcd, "etcd_leader_flapping", ["keeps changing leader", "keep changing leader"], {
    reading: { tone: "warn", label: "Changing leader often" },
    reason: `${leaderChanges.length} changes of leader in ${formatAge(LEADER_WINDOW_MS)}, and writes wait at each. Look for a slow disk, a starved CPU or a lossy link between members`,
    since,
  });
}

function shortOfSpace(etcd: Etcd): Fault | undefined {
  const { space, database, alarms, name } = etcd;
  if (!space || !database) return undefined;
  const [label, words]: [string, [string, string]] =
    space.is === "near_quota"
      ? ["Near its quota", ["is near its quota", "are near their quota"]]
      : ["Mostly free pages", ["needs defragmenting", "need defragmenting"]];
  const reason = describeSpace(database);
  const standing: Standing = { reading: { tone: "warn", label }, reason, since: space.since };
  const dependsOn = alarms.includes("NOSPACE") ? [problemId("etcd_alarm", name)] : [];
  return { ...fault(etcd, "etcd_quota", words, standing), dependsOn };
}

function uncheckedOf(etcd: Etcd): Unchecked[] {
  const { name, status, stale, voters, database, strays } = etcd;
  if (!isHeard(etcd)) {
    const what = `the quorum, alarms and size of etcd ${name}`;
    if (status === "refused" && !stale) {
      const fix = "Add its metrics URLs under metrics, or give its user the root role.";
      return [{ what, why: "etcd's auth refuses to give its status.", fix }];
    }
    const fix = "They are checked as soon as one does.";
    return [{ what, why: "None of its addresses has answered.", fix }];
  }
  return [
    !voters && {
      what: `the members of etcd ${name}`,
      why: "Its member list is not given, as behind a grpc-proxy.",
      fix: "List each member's own address under endpoints.",
    },
    database?.quota === undefined && {
      what: `the quota of etcd ${name}`,
      why: "Only etcd's /metrics gives it, and that could not be read.",
      fix: "Add its --listen-metrics-urls under metrics.",
    },
    strays.length > 0 && {
      what: `${formatSome(strays)} of etcd ${name}`,
      why: "It does not answer as a member of that etcd.",
      fix: "Correct the address, or take it out of the config.",
    },
  ].filter((unchecked) => unchecked !== false);
}

function rule(kind: string, label: string, severity: AlertRule["severity"]): AlertRule {
  return {
    kind,
    label,
    severity,
    ending(name, { etcds }) {
      const etcd = etcds.get(name);
      if (!etcd) return removed();
      return isHeard(etcd) ? well : unsure("its members are not being heard");
    },
    place: etcdPlace,
  };
}

export const etcdAlerts: AlertRule[] = [
  rule("etcd_no_quorum", "etcd without quorum", "critical"),
  rule("etcd_alarm", "etcd alarm", "critical"),
  rule("etcd_unreachable", "etcd unreachable", "critical"),
  rule("etcd_leader_flapping", "etcd changing leader often", "warning"),
  {
    ...rule("etcd_quota", "etcd short of space", "warning"),
    excuse: (name, { etcds }) =>
      etcds.get(name)?.alarms.includes("NOSPACE") ? "its alarm pages for it" : undefined,
  },
];
