import { setTimeout as sleep } from "node:timers/promises";
import type { Snapshot } from "@/lib/core/state";
import type { EventsPage } from "@/lib/protocol/answers";
import { scoped } from "@/server/util/signals";
import { AGENTS_UPSTREAM, type ReplicaFault, type ReplicaHistory } from "./history";
import { AGENT_RECOVERY_MS } from "./limits";
import type { Random } from "./random";
import { digestOf, type Member, type ReplicaSet } from "./replica-set";
import { waitFor } from "./wait-for";

const LOOK_MS = 400;
const LOOK_LIMIT_MS = 1000;
/** Longer than a lease, so that the other replica takes over. */
const OUTAGE_MS = { least: 8000, most: 11_000 };

type Kind = ReplicaFault["kind"];

/** Breaks the replicas, their database and the agents, and notes what each replica shows meanwhile. */
export class ReplicaNemesis {
  readonly faults: ReplicaFault[] = [];
  private readonly looks: ReplicaHistory["looks"] = [];

  constructor(
    private readonly set: ReplicaSet,
    private readonly signal: AbortSignal,
  ) {}

  /** Every kind of fault, in an order that gives each the leader that it needs. */
  async round(random: Random, mayStart: () => boolean, afterEach: () => Promise<unknown>) {
    const [first] = this.set.members;
    const others = random.shuffle<Kind>(["PostgreSQL restart", "agent kill", "agent freeze"]);
    // Each of the first four hands the lead to the other replica.
    const deposing: Kind[] = ["freeze", "kill", "cut", "SIGTERM"];
    for (const kind of [...deposing, "both cut" as const, ...others]) {
      if (!mayStart()) return;
      const endsFirst = kind === "kill" || kind === "SIGTERM";
      if (endsFirst && (await this.set.leader()) !== first) await this.try("freeze", random);
      await this.try(kind, random);
      await afterEach();
    }
  }

  /** Leaves the replica that is measured in the lead, so that two measurements are alike. */
  async handToSecond(random: Random): Promise<void> {
    if ((await this.set.leader()) === this.set.members[0]) await this.try("SIGTERM", random);
  }

  async history(): Promise<ReplicaHistory> {
    const { members } = this.set;
    const { seq } = await this.set.state();
    const copies = [];
    for (const { name, server } of members) {
      // One that began with an empty disk may still be fetching the past.
      const hasAll = async () =>
        (await server.get<EventsPage>("events", { after: "0", limit: "1" })).events[0]?.seq === 1;
      await waitFor(hasAll, 60_000, this.signal);
      const events = (await server.events()).filter((event) => event.seq <= seq);
      copies.push({ name, count: events.length, digest: digestOf(events) });
    }
    return { faults: this.faults, looks: this.looks, copies, rows: await this.set.logRows() };
  }

  private try(kind: Kind, random: Random): Promise<void> {
    const { set } = this;
    return set.steadily(() =>
      scoped(this.signal, async ({ signal }) => {
        const leader = await set.leader();
        for (const member of set.members) void this.keepLooking(member, signal);
        await sleep(random.between(LOOK_MS, 2 * LOOK_MS), undefined, { signal });
        const from = Date.now();
        const mend = await this.inject(kind, leader, random);
        const to = Date.now();
        const probedAfter = kind.startsWith("agent") ? await this.probedAfter(from) : undefined;
        await mend();
        await set.leader();
        const probedAt = probedAfter ?? (await this.probedAfter(Date.now()));
        this.faults.push({ kind, leader: leader.name, from, to, probedAt });
      }),
    );
  }

  /** Resolves once the fault has lasted its time, with what ends it. */
  private async inject(kind: Kind, leader: Member, random: Random): Promise<() => unknown> {
    const { members, postgres, agents } = this.set;
    const { child } = leader.server;
    const last = (least = OUTAGE_MS.least, most = OUTAGE_MS.most) =>
      sleep(random.between(least, most), undefined, { signal: this.signal });
    const [agent] = random.shuffle(agents);
    if (!agent) throw new Error("there is no agent");
    switch (kind) {
      case "kill":
      case "SIGTERM":
        await child.end(kind === "kill" ? "SIGKILL" : kind);
        await (kind === "kill" ? last() : last(2000, 3000));
        return () => leader.server.restart({ emptyDisk: kind === "kill" });
      case "freeze":
        child.signal("SIGSTOP");
        await last();
        return () => child.signal("SIGCONT");
      case "cut":
        leader.link[random.chance(50) ? "cut" : "silence"]();
        await last();
        return leader.link.heal;
      case "both cut":
        for (const { link } of members) link.cut();
        await last(5000, 8000);
        return () => members.forEach(({ link }) => link.heal());
      case "PostgreSQL restart":
        await postgres.crash();
        await last(0, 5000);
        return postgres.start;
      case "agent kill":
        await agent.child.end("SIGKILL");
        return agent.start;
      case "agent freeze":
        agent.child.signal("SIGSTOP");
        return () => agent.child.signal("SIGCONT");
    }
  }

  /** When every node behind the agents was first seen to have been probed since a moment. */
  private async probedAfter(since: number): Promise<number> {
    const isProbed = async () => {
      const { nodes } = await this.set.state();
      const own = nodes.filter(({ upstream }) => upstream.endsWith(AGENTS_UPSTREAM));
      // A result that was on its way at that moment shows nothing.
      const isNew = (at: string | null | undefined) => Date.parse(at ?? "") > since + 1000;
      return own.length > 0 && own.every(({ stale, observedAt }) => !stale && isNew(observedAt));
    };
    return (await waitFor(isProbed, AGENT_RECOVERY_MS, this.signal)) ? Date.now() : Infinity;
  }

  /** As a client would. A replica that does not answer shows nothing. */
  private async keepLooking({ name, server }: Member, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const at = Date.now();
        const { seq, run, lastKnown } = await server.get<Snapshot>("state", {}, LOOK_LIMIT_MS);
        const shows = run.recordingStopped ? "unrecorded" : lastKnown ? "stale" : "fresh";
        this.looks.push({ replica: name, at, answeredAt: Date.now(), shows, seq, run: run.id });
      } catch {
        // It is dead or frozen.
      }
      await sleep(LOOK_MS);
    }
  }
}
