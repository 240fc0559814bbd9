import { isDeepStrictEqual } from "node:util";
import type { MemberObservation } from "@/lib/kinds/etcd-member/member";
import type { Database, Etcd, EtcdObservation, Voters } from "@/lib/kinds/etcd/etcd";
import { spaceOf, type Space } from "@/lib/kinds/etcd/space";
import type { Reporter } from "@/server/recorder/reporter";
import type { Answer, Report } from "./answer";
import { Roster, type Seat } from "./roster";

/** How long each must last to count. An election takes a second or two, and is no outage. */
const HOLD_MS: Partial<Record<MemberObservation["status"] | Etcd["status"], number>> = {
  down: 3000,
  unreachable: 3000,
  unknown: 3000,
  lagging: 3000,
  cut_off: 4000,
  leaderless: 4000,
  no_leader: 4000,
};
/** Troubles that take turns, as in a crash loop or behind a balancer, count once they add up to this. */
const MIXED_MS = 10_000;
/** A member lags if it has not applied what was committed this long ago. */
const LAG_MS = 5000;
/** A balancer shows one member at a time, so each one's size is remembered for a while. */
const SIZE_MEMORY_MS = 30_000;
const SIZE_STEP = { share: 0.05, leastBytes: 64 * 1024, everyMs: 10_000 };

/** Lets a status through once it has lasted, and until then gives the one before it. */
class Hold<Seen extends { status: keyof typeof HOLD_MS }> {
  private pending: { status: Seen["status"]; since: number } | undefined;
  private settled: Seen | undefined;
  /** Since when it has been in one trouble or another, with none let through. */
  private troubledSince: number | undefined;

  see(seen: Seen, now: number): Seen | undefined {
    if (this.pending?.status !== seen.status) this.pending = { status: seen.status, since: now };
    const holdMs = HOLD_MS[seen.status];
    const isUntold = holdMs !== undefined && !(this.settled && this.settled.status in HOLD_MS);
    this.troubledSince = isUntold ? (this.troubledSince ?? now) : undefined;
    const hasLasted =
      now - this.pending.since >= (holdMs ?? 0) || now - (this.troubledSince ?? now) >= MIXED_MS;
    if (hasLasted || seen.status === this.settled?.status) this.settled = seen;
    return this.settled;
  }
}

/** Turns each round of answers from one etcd into events, where anything has changed. */
export class Survey {
  private readonly roster = new Roster();
  private readonly hold = new Hold<Pick<EtcdObservation, "status" | "error">>();
  private observed: EtcdObservation | undefined;
  private readonly members = new Map<
    string,
    { hold: Hold<MemberObservation>; told?: MemberObservation }
  >();
  private commits: { at: number; index: number }[] = [];
  private leadership: { leader?: string; term?: number } | undefined;
  private behindSince: number | undefined;
  private readonly leaderChanges = new Map<string, number>();
  private readonly sizes = new Map<string, { at: number; report: Report }>();
  private sized: { at: number; database: Database } | undefined;
  private space: Space | undefined;

  /** `before` is what an earlier run left, so that a member that has gone since is taken away. */
  constructor(
    private readonly etcd: string,
    private readonly reporter: Pick<Reporter, "emit">,
    before: { members: readonly string[]; space?: Space } = { members: [] },
  ) {
    for (const name of before.members) this.members.set(name, { hold: new Hold() });
    this.space = before.space;
  }

  /** Without answers, Watchglass itself could not ask. */
  hear(answers: readonly Answer[] | undefined, now: number): void {
    const reports = answers?.flatMap(({ report }) => report ?? []) ?? [];
    const whole = this.hold.see(wholeOf(answers, reports), now);
    if (!answers || reports.length === 0) {
      if (whole && whole.status !== "has_leader" && whole.status !== "no_leader") this.lose(whole);
      return;
    }

    const { seats, voters: total, strays } = this.roster.seat(answers);
    const context = {
      isLed: reports.some(({ hasLeader }) => hasLeader),
      due: this.due(reports, now),
    };
    const members = seats.map((seat): MemberObservation => {
      const seen = memberOf(seat, context);
      const member = this.members.get(seat.name) ?? { hold: new Hold() };
      this.members.set(seat.name, member);
      return member.hold.see(seen, now) ?? { ...seen, status: "unknown" };
    });
    const voters = total === undefined ? undefined : tally(members, total);
    if (whole?.status === "has_leader" || whole?.status === "no_leader") {
      // Metrics show no alarm while there is no leader, and none can be disarmed then.
      const kept = context.isLed ? [] : (this.observed?.alarms ?? []);
      const alarms = [...new Set([...kept, ...reports.flatMap(({ alarms }) => alarms)])].sort();
      this.tell({ status: whole.status, voters, alarms, strays });
    }
    for (const member of members) this.tellMember(member, voters);
    for (const name of this.members.keys()) {
      if (members.some((member) => member.name === name)) continue;
      this.members.delete(name);
      this.reporter.emit({ type: "etcd.member.removed", etcd: this.etcd, name });
    }
    this.followLeader(reports, now);
    this.followSize(reports, now);
  }

  /** Nothing answers, so nothing is claimed of any member. */
  private lose(whole: Pick<EtcdObservation, "status" | "error">): void {
    this.tell({ ...whole, alarms: [], strays: [] });
    this.commits = [];
    for (const member of this.members.values()) {
      member.hold = new Hold();
      if (member.told) this.tellMember({ ...member.told, status: "unknown", error: undefined });
    }
  }

  private tell(observed: EtcdObservation): void {
    if (isSame(observed, this.observed)) return;
    const from = this.observed?.status;
    this.observed = observed;
    this.reporter.emit({ type: "etcd.observed", etcd: this.etcd, from, ...observed });
  }

  private tellMember(seen: MemberObservation, voters?: Voters): void {
    const member = this.members.get(seen.name);
    const next = { ...seen, version: seen.version ?? member?.told?.version };
    if (!member || isSame(next, member.told)) return;
    const from = member.told?.status;
    member.told = next;
    this.reporter.emit({ type: "etcd.member", etcd: this.etcd, from, ...next, voters });
  }

  /** The index that every member should have applied by now, however fast the writes come. */
  private due(reports: readonly Report[], now: number): number {
    const index = Math.max(...reports.map(({ committed }) => committed));
    const old = this.commits.findLastIndex(({ at }) => now - at >= LAG_MS);
    const due = this.commits[old]?.index ?? 0;
    this.commits = [...this.commits.slice(Math.max(old, 0)), { at: now, index }];
    // A restore takes the indexes back.
    return Math.min(due, index);
  }

  private followLeader(reports: readonly Report[], now: number): void {
    const hasCounted = this.countChanges(reports);
    const [newest] = reports
      .filter(({ hasLeader }) => hasLeader)
      .sort((a, b) => (b.term ?? 0) - (a.term ?? 0) || Number(!a.leader) - Number(!b.leader));
    if (!newest) return;
    const before = this.leadership;
    const { leader, term } = newest;

    // A deposed leader takes a moment to notice. An old term that lasts is a restore.
    const isBehind = (term ?? 0) < (before?.term ?? 0);
    this.behindSince = isBehind ? (this.behindSince ?? now) : undefined;
    if (this.behindSince !== undefined && now - this.behindSince < LAG_MS) return;
    const isNamed = leader !== undefined;
    // Where the metrics of the leader are not read, only a counter tells of an election.
    const changed = isNamed ? leader !== before?.leader : hasCounted;
    if (before && !changed && term === before.term) return;

    this.leadership = { leader, term };
    const nameOf = (id?: string) => id && this.roster.nameOf(id);
    const election = before && !isBehind ? { previous: nameOf(before.leader), changed } : undefined;
    this.reporter.emit({
      type: "etcd.leader",
      etcd: this.etcd,
      leader: nameOf(leader),
      term,
      election,
    });
  }

  private countChanges(reports: readonly Report[]): boolean {
    const risen = reports.filter(
      ({ id, leaderChanges = 0 }) => leaderChanges > (this.leaderChanges.get(id) ?? Infinity),
    );
    for (const { id, leaderChanges } of reports)
      this.leaderChanges.set(id, leaderChanges ?? Infinity);
    return risen.length === reports.length;
  }

  private followSize(reports: readonly Report[], now: number): void {
    for (const report of reports) this.sizes.set(report.id, { at: now, report });
    for (const [id, { at }] of this.sizes) if (now - at > SIZE_MEMORY_MS) this.sizes.delete(id);
    const all = [...this.sizes.values()].map(({ report }) => report);
    const anyQuota = all.find(({ quota }) => quota)?.quota;
    const fullness = ({ size, quota = anyQuota ?? 1 }: Report) => size / quota;
    const {
      id,
      size,
      inUse,
      quota = anyQuota,
    } = all.reduce((a, b) => (fullness(b) > fullness(a) ? b : a));
    const database = { member: this.roster.nameOf(id), size, inUse, quota };

    const space = spaceOf(database, this.space);
    const { at = -Infinity, database: told } = this.sized ?? {};
    const step = Math.max(size * SIZE_STEP.share, SIZE_STEP.leastBytes);
    const hasMoved = (key: "size" | "inUse") =>
      Math.abs((database[key] ?? 0) - (told?.[key] ?? 0)) >= step;
    const isDue = now - at >= SIZE_STEP.everyMs && (hasMoved("size") || hasMoved("inUse"));
    if (told && space === this.space && quota === told.quota && !isDue) return;
    this.sized = { at: now, database };
    this.space = space;
    this.reporter.emit({ type: "etcd.database", etcd: this.etcd, database });
  }
}

function wholeOf(
  answers: readonly Answer[] | undefined,
  reports: readonly Report[],
): Pick<EtcdObservation, "status" | "error"> {
  if (!answers) return { status: "unknown", error: "Watchglass itself was held up" };
  if (reports.length > 0) {
    return { status: reports.some(({ hasLeader }) => hasLeader) ? "has_leader" : "no_leader" };
  }
  const error = answers
    .map((each) => `${each.address}: ${each.report ? "" : each.error}`)
    .join("; ");
  return { status: answers.some(({ is }) => is === "refused") ? "refused" : "unreachable", error };
}

function memberOf(
  { name, isLearner, advertised, answer }: Seat,
  { isLed, due }: { isLed: boolean; due: number },
): MemberObservation {
  const member = { name, isLearner, address: answer?.address ?? advertised[0] };
  if (!answer) return { ...member, status: "unlisted" };
  if (!answer.report) {
    return { ...member, status: answer.is === "failed" ? "down" : "refused", error: answer.error };
  }
  const { hasLeader, applied, version } = answer.report;
  if (!hasLeader) return { ...member, version, status: isLed ? "cut_off" : "leaderless" };
  return { ...member, version, status: applied < due ? "lagging" : "up" };
}

function tally(members: readonly MemberObservation[], total: number): Voters {
  const count = (...statuses: MemberObservation["status"][]) =>
    members.filter(({ status, isLearner }) => !isLearner && statuses.includes(status)).length;
  const up = count("up", "leaderless");
  return { total, up, unchecked: Math.max(total - up - count("down", "cut_off", "lagging"), 0) };
}

/** One outage can be worded in several ways by turns, so the words alone are no change. */
function isSame<Seen extends { error?: string }>(a: Seen, b: Seen | undefined): boolean {
  return isDeepStrictEqual({ ...a, error: undefined }, b && { ...b, error: undefined });
}
