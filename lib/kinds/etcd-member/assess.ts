import type { Readable } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import {
  problemId,
  staleReading,
  type Assessment,
  type Fault,
  type Reading,
  type Unchecked,
} from "@/lib/model/assessment";
import { describeMargin, etcdPlace, type Voters } from "../etcd/etcd";
import { memberKey, type EtcdMember, type MemberObservation } from "./member";

/** A member that is restarted is back within this, before an alert's own wait has even begun. */
const RESTART_MS = 15_000;

export const memberReadings: Record<EtcdMember["status"], Reading> = {
  up: { tone: "ok", label: "Up" },
  lagging: { tone: "warn", label: "Lagging" },
  cut_off: { tone: "warn", label: "Cut off" },
  leaderless: { tone: "warn", label: "Without a leader" },
  // One member is what redundancy is for. The loss of too many is the etcd's own fault.
  down: { tone: "warn", label: "Down" },
  unlisted: { tone: "off", label: "Not checked" },
  refused: { tone: "off", label: "Not checked" },
  unknown: { tone: "unknown", label: "Unknown" },
};

export function isFailingMember({ status }: Pick<EtcdMember, "status">): boolean {
  return status === "down" || status === "cut_off" || status === "lagging";
}

export function assessMember(member: EtcdMember, { etcds }: Readable): Assessment {
  const { etcd, name, status, stale, since } = member;
  const about = {
    name: memberKey(member),
    context: `member of etcd ${etcd}`,
    place: etcdPlace(etcd),
    sources: [etcd, ...(etcds.get(etcd)?.backs ?? [])],
  };
  if (stale) return { ...about, reading: staleReading, reason: "not observed", since, faults: [] };

  const reading = memberReadings[status];
  const standing = { reading, reason: reasonOf(member, etcds.get(etcd)?.voters), since };
  const is = reading.label.toLowerCase();
  const fault: Fault = {
    ...standing,
    kind: "etcd_member_down",
    subject: memberKey(member),
    name: `etcd member ${name} of ${etcd}`,
    title: `etcd member ${name} of ${etcd} is ${is}`,
    several: `etcd members are ${is}`,
    dependsOn: [problemId("etcd_no_quorum", etcd)],
    redundant: true,
    described: true,
  };
  const faults = isFailingMember(member) ? [fault] : [];
  return { ...about, ...standing, faults, unchecked: uncheckedOf(member) };
}

export function reasonOf(member: MemberObservation, voters: Voters | undefined): string {
  const own = causeOf(member);
  if (!isFailingMember(member)) return own;
  if (member.isLearner) return `${own}; it is a learner, so the quorum does not need it`;
  return voters ? `${own}; ${describeMargin(voters)}` : own;
}

function causeOf({ status, address = "its address", error = "no answer" }: MemberObservation) {
  switch (status) {
    case "up":
      return "it answers, and has a leader";
    case "lagging":
      return "it has not applied what the others committed seconds ago";
    case "cut_off":
      return "it answers, but has lost the leader that the others have";
    case "leaderless":
      return "it answers, but has no leader";
    case "down":
    case "refused":
      return `${address}: ${error}`;
    case "unlisted":
      return "no configured address is its own";
    case "unknown":
      return "it has not been heard";
  }
}

function uncheckedOf({ etcd, name, status }: EtcdMember): Unchecked[] {
  const what = `etcd member ${name} of ${etcd}`;
  if (status === "unlisted") {
    const why = "Members are asked only at the configured addresses.";
    return [{ what, why, fix: "List each member's own address under endpoints, or metrics." }];
  }
  if (status !== "refused") return [];
  const fix = "Run watchglass check --connect, which says what is missing.";
  return [{ what, why: "Its auth or its TLS does not let Watchglass ask.", fix }];
}

export const memberAlerts: AlertRule[] = [
  {
    kind: "etcd_member_down",
    label: "etcd member down",
    severity: "warning",
    excuse(key, { etcdMembers, etcds }, now) {
      const member = etcdMembers.get(key);
      if (!member) return undefined;
      if (etcds.get(member.etcd)?.status === "no_leader") return "the lost quorum pages for it";
      return now - Date.parse(member.since) < RESTART_MS ? "it may be restarting" : undefined;
    },
    ending(key, { etcdMembers }) {
      const member = etcdMembers.get(key);
      if (!member) return removed();
      if (member.status === "unlisted") return removed("it is no longer checked");
      return member.status === "up" && !member.stale ? well : unsure("it has not been seen up");
    },
    place: (key) => etcdPlace(key.slice(0, key.indexOf("/"))),
  },
];
