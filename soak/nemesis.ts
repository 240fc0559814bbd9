import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "./history";
import { BACKOFF_MS, DETECTION_MS, recoveryMs } from "./limits";
import type { Random } from "./random";
import type { Deployment } from "./server-process";
import type { Site, Subject } from "./sites/site";
import { waitFor } from "./wait-for";

type Trial = "cut" | "long cut" | "silence" | "catch-up cut" | "compaction" | "quiet";
type Injected = Pick<Fault, "kind" | "deadUntil">;

/**
 * Breaks one site, in rounds. In a round its three watches go through different trials side by
 * side, and then the site restarts. The parts move on by one watch in each round.
 */
export class Nemesis {
  constructor(
    private readonly site: Site,
    private readonly server: Pick<Deployment, "watch">,
    private readonly signal: AbortSignal,
  ) {}

  /** The first round has every kind of fault, and is finished however late it is. */
  async run(random: Random, isOver: () => boolean): Promise<void> {
    for (let round = 0; round === 0 || !isOver(); round++) {
      await this.round(round, random, () => round === 0 || !isOver());
    }
  }

  async round(round: number, random: Random, mayStart: () => boolean): Promise<void> {
    const dice = random.fork(`round ${round}`);
    const parts = this.parts(round, dice);
    await Promise.all(
      this.site.subjects.map(async (subject, index) => {
        const own = dice.fork(subject.id);
        for (const trial of parts[(index + round) % parts.length] ?? []) {
          if (mayStart()) await this.try(trial, subject, own);
        }
      }),
    );
    if (mayStart()) await this.restart(dice);
  }

  private parts(round: number, random: Random): Trial[][] {
    const brief = () => random.shuffle<Trial>(["cut", "catch-up cut", "compaction"]);
    if (round > 0)
      return [
        [...brief(), ...brief()],
        ["silence", "long cut"],
        ["quiet", "cut"],
      ];
    // A Kubernetes silence alone takes most of a short run.
    return [brief(), this.site.kind === "etcd" ? ["silence", "long cut"] : ["silence"], ["quiet"]];
  }

  private async try(trial: Trial, subject: Subject, random: Random): Promise<void> {
    if (trial === "quiet") return this.keepQuiet(subject);
    const from = Date.now();
    const injected = await this.inject(trial, subject, random);
    subject.proxy.heal();
    subject.log.faults.push({ ...injected, from, to: Date.now() });
    await this.recovery(subject, from);
    // A short rest puts the next fault among the watch's first moments on its new connection.
    await this.sleep(random.between(500, 2500));
  }

  private async inject(trial: Exclude<Trial, "quiet">, subject: Subject, random: Random) {
    const lasting = async (kind: Fault["kind"], least: number, most: number): Promise<Injected> => {
      await this.sleep(random.between(least, most));
      return { kind, deadUntil: Date.now() };
    };
    if (trial === "silence") subject.proxy.silence();
    else subject.proxy.cut();

    switch (trial) {
      case "cut":
        return lasting("cut", 500, 3000);
      case "long cut":
        // Long enough for a backoff that only doubled to pass its cap.
        return lasting("cut", 16_000, 22_000);
      case "silence":
        return lasting("silence", 500, DETECTION_MS[this.site.kind] + 3000);
      case "catch-up cut":
        return this.cutCatchUp(subject, random);
      case "compaction":
        await this.compactPast(subject, random);
        return lasting("compaction", 0, 1000);
    }
  }

  private async cutCatchUp(
    { id, proxy, writer, store }: Subject,
    random: Random,
  ): Promise<Injected> {
    const { least, most } = this.site.partialCatchUp;
    await writer.write(store.pace.burst);
    const deadUntil = Date.now();
    proxy.cutAfter(random.between(least, most));

    // A second retry time to come shows that the attempt at the first was made, and was cut.
    const retries = new Set<string>();
    const wasCut = async () => {
      const { retryAt } = await this.server.watch(id);
      if (retryAt !== undefined && Date.parse(retryAt) > deadUntil) retries.add(retryAt);
      return retries.size > 1;
    };
    const landed = await waitFor(wasCut, 2 * BACKOFF_MS, this.signal);
    return { kind: landed ? "catch-up cut" : "cut", deadUntil };
  }

  /** Compacts on one of the watch's own writes, which may be a delete. */
  private async compactPast({ writer, store }: Subject, random: Random): Promise<void> {
    await writer.write(random.between(3, store.pace.burst));
    const loss = { at: Date.now(), revision: writer.log.at(-1)?.revision ?? "0" };
    for (const { log } of this.site.subjects) log.losses.push(loss);
    await this.site.history.compact(loss.revision);
  }

  private keepQuiet({ writer, log }: Subject): Promise<void> {
    return writer.hold(async () => {
      const from = Date.now();
      await this.sleep(DETECTION_MS[this.site.kind] + 100);
      log.quiet.push({ from, to: Date.now() });
    });
  }

  private async restart(random: Random): Promise<void> {
    const { subjects, process, history } = this.site;
    const from = await whileHeld(subjects, async () => {
      const from = Date.now();
      await process.kill();
      await this.sleep(random.between(0, 2000));
      const deadUntil = Date.now();
      await process.start();
      const revision = await history.revision();
      for (const { log, cached } of subjects) {
        log.faults.push({ kind: "restart", from, deadUntil, to: Date.now() });
        if (cached) log.losses.push({ at: from, revision });
      }
      return from;
    });
    await Promise.all(subjects.map((subject) => this.recovery(subject, from)));
  }

  private async recovery({ id }: Subject, faultAt: number): Promise<void> {
    const isBack = async () => {
      const { status, since } = await this.server.watch(id);
      return status === "live" && Date.parse(since) >= faultAt;
    };
    await waitFor(isBack, recoveryMs(this.site.kind), this.signal);
  }

  private sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.signal });
  }
}

function whileHeld<Result>(
  [first, ...rest]: Subject[],
  work: () => Promise<Result>,
): Promise<Result> {
  return first ? first.writer.hold(() => whileHeld(rest, work)) : work();
}
