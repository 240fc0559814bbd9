import { redactError } from "@/lib/model/card";
import type { Kind } from "@/lib/model/kind";
import { etcdPlace } from "../etcd/etcd";
import { assessMember, isFailingMember, memberAlerts, memberReadings, reasonOf } from "./assess";
import { memberEvents, memberKey, memberRow, membersOf, type EtcdMember } from "./member";

export const etcdMemberKind: Kind<EtcdMember, typeof memberEvents> = {
  nouns: ["etcd member", "etcd members"],
  counted: false,
  row: memberRow,
  keyOf: memberKey,
  belongsTo: ({ etcd }) => ({ source: etcd }),
  events: memberEvents,
  apply: {
    "etcd.member": ({ seq, at, type, from, voters, ...member }, { etcdMembers }) => {
      const before = etcdMembers.get(memberKey(member));
      const since = before?.status === member.status && !before.stale ? before.since : at;
      etcdMembers.set(memberKey(member), { ...member, since, stale: false, strip: before?.strip });
    },
    "etcd.member.removed": (member, { etcdMembers }) => etcdMembers.delete(memberKey(member)),
    "etcd.removed": ({ etcd }, { etcdMembers }) => {
      for (const member of membersOf(etcdMembers, etcd)) etcdMembers.delete(memberKey(member));
    },
  },
  elapse: undefined,
  unobserved: (member, since) => (member.stale ? member : { ...member, stale: true, since }),
  assess: assessMember,
  lanes: { kind: "etcdMembers", title: "Members" },
  strip: ({ strip = [] }) => strip,
  describe: {
    "etcd.member": (event) => {
      const { etcd, name, from = "unknown", status, voters } = event;
      const hasRecovered = status === "up" && isFailingMember({ status: from });
      if (from === status || !(isFailingMember(event) || hasRecovered)) return undefined;
      const { tone: mark, label } = memberReadings[status];
      return {
        mark,
        subject: `etcd member ${name} of ${etcd}`,
        happened: `is ${label.toLowerCase()}`,
        detail: reasonOf(event, voters),
        place: etcdPlace(etcd),
        lane: memberKey(event),
      };
    },
  },
  alerts: memberAlerts,
  gauges: [
    {
      name: "etcd_member_up",
      help: "1 while an etcd member answers and keeps up. Absent while it is not checked.",
      read({ etcd, name: member, status, stale }) {
        const isUp = status === "up" || status === "leaderless";
        const isKnown = !stale && (isUp || isFailingMember({ status }));
        return isKnown ? [[{ etcd, member }, Number(isUp)]] : [];
      },
    },
  ],
  cards: ["overview", "clusters", "timeline"],
  isOnCard: ({ etcd }, card) => card.shows("etcds", etcd),
  forCard: (member) => ({ ...member, address: undefined, error: redactError(member.error) }),
};
