import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { EventBody } from "@/lib/core/events";
import type { ReplicaRow } from "@/lib/protocol/replicas";
import { version } from "@/package.json";
import { HistoryRefused } from "../store/migrate";
import { openJournal } from "../store/open-journal";
import { Calls } from "../store/postgres/calls";
import { Database } from "../store/postgres/database";
import { migrateSchema } from "../store/postgres/schema";
import { LEASE_MS, SharedLog, type Standing } from "../store/postgres/shared-log";
import { SharedRecords } from "../store/postgres/shared-records";
import { messageOf } from "../util/errors";
import { onAbort } from "../util/signals";
import { AgentsHome } from "./agents-home";
import { LeaderCalls } from "./leader-calls";
import { LogReader } from "./log-reader";
import { keepUp } from "./log-upkeep";
import { LogWriter, Rehearsals } from "./log-writer";
import { newReplicaId, type Membership, type MembershipOptions, type Observe } from "./membership";
import { ownAddress } from "./own-address";
import { Diverged, ReplicaRecorder } from "./replica-recorder";
import { Background, Rounds } from "./rounds";

const POLL_MS = 50;
const RETRY_MS = 500;
const PRESENCE_MS = 1000;
const UPKEEP_MS = 2000;
const REPAIR_MS = 30_000;
/** A leader whose journal has failed resigns at most this often: the next may be no better off. */
const RESIGN_MS = 600_000;
/** A request waits no longer than this to be level with the other replicas. */
const CATCH_UP_MS = 1000;
/**
 * PostgreSQL is out of reach after so many failures in a row, over so long. One is not enough: a
 * process that wakes from a freeze sees a timeout, and must not take that as leave to page.
 */
const PATIENCE = { failures: 3, ms: 3000 };
/** How long a shutdown waits for its last batch. */
const LAST_BATCH_MS = 2000;

/**
 * One of several processes on one PostgreSQL. Round after round it looks at how things stand
 * there, and follows the log, takes the lease or, when it cannot look, observes alone.
 */
export class Replica implements Membership {
  readonly id = newReplicaId();
  readonly recorder: ReplicaRecorder;
  readonly records: SharedRecords;
  readonly agents: AgentsHome;
  private readonly shared: SharedLog;
  private readonly rehearsals: Rehearsals;
  private readonly reader: LogReader;
  private readonly calls: LeaderCalls;
  private readonly rounds = new Rounds(() => this.round());
  private readonly backfill: Background;
  private readonly upkeep: Background;
  private serving: { address: string; observe: Observe } | undefined;
  private standing: Standing | undefined;
  /** While it leads. */
  private writer: LogWriter | undefined;
  private term: { stop: () => Promise<void>; isAlone: boolean } | undefined;
  private trouble: { error: string; since: number; failures: number } | undefined;
  /** Why it was last alone, until the gap that this left has been recorded. */
  private unrecorded: string | undefined;
  private hasSchema = false;
  private readonly due = { presence: 0, repair: 0, resign: 0 };

  private constructor(
    url: string,
    private readonly options: MembershipOptions,
  ) {
    const { config, log, contents, listener } = options;
    // Apart from a history that one process has kept in the same folder, which stays as it is.
    const dir = join(config.history.dir, "replica");
    const db = new Database(url);
    this.recorder = new ReplicaRecorder({
      open: (how) => openJournal(dir, how),
      limits: config.history,
      contents,
      listener: (...batch) => this.term && listener?.(...batch),
    });
    this.shared = new SharedLog(db);
    this.rehearsals = new Rehearsals(this.shared);
    this.agents = new AgentsHome(this.id, config.server.basePath);
    this.reader = new LogReader(this.shared, this.recorder, dir);
    this.calls = new LeaderCalls(new Calls(db));
    this.records = new SharedRecords(db, log, {
      outage: () => (this.term?.isAlone ? this.trouble?.error : undefined),
      epoch: () => this.writer?.lease.epoch,
    });
    const warn = (what: string) => (error: unknown) => log.warn({ error: messageOf(error) }, what);
    this.backfill = new Background(warn("older history could not be fetched"));
    this.upkeep = new Background(warn("the shared log could not be checkpointed or pruned"));
    const tell = this.onLeader("notice", (notice: EventBody) => this.recorder.emit(notice));
    this.recorder.forward = (notice) => void tell(notice).catch(warn("browsers were not told"));
  }

  /** Resolves once it holds the present, or knows that it cannot. Rejects for wrong settings. */
  static async open(url: string, options: MembershipOptions): Promise<Replica> {
    const replica = new Replica(url, options);
    try {
      await replica.step();
    } catch (error) {
      if (error instanceof HistoryRefused) {
        await replica.close();
        throw error;
      }
      // There is no past to be patient for, so its first round leaves it alone if it fails too.
      replica.trouble = { error: messageOf(error), since: -Infinity, failures: Infinity };
    }
    return replica;
  }

  async start(port: number, observe: Observe): Promise<void> {
    this.serving = { address: ownAddress(this.options.config.server.host, port), observe };
    await this.rounds.start(this.options.signal);
  }

  onLeader: Membership["onLeader"] = <Input, Answer>(
    name: string,
    work: (input: Input) => Answer | Promise<Answer>,
  ) => {
    this.calls.offer(name, work);
    return async (input: Input) => {
      if (this.term) return work(input);
      const answer = await this.calls.make({ name, input });
      await this.caughtUp();
      return answer as Answer;
    };
  };

  async caughtUp(): Promise<void> {
    if (this.serving && !this.trouble) await this.rounds.next(CATCH_UP_MS);
  }

  replicas(): ReplicaRow[] {
    const { id: own, standing } = this;
    if (this.term?.isAlone)
      return [{ id: own, role: "follower", self: true, version, alone: true }];
    const others = standing?.replicas.filter(({ id }) => id !== own) ?? [];
    const leader = this.writer ? own : standing?.leader;
    return [...others, { id: own, version }]
      .map(({ id, version }) => {
        const role: ReplicaRow["role"] = id === leader ? "leader" : "follower";
        return { id, role, self: id === own, version };
      })
      .sort((a, b) => a.id.localeCompare(b.id));
  }

  addressOf(wanted?: string): string | undefined {
    if (wanted === undefined && this.term) return this.agents.elsewhere;
    const id = wanted ?? this.standing?.leader;
    if (id === this.id) return undefined;
    return this.standing?.replicas.find((replica) => replica.id === id)?.address;
  }

  async close(readersClosed?: Promise<void>): Promise<void> {
    const { shared, recorder } = this;
    await this.rounds.stopped();
    await this.finishTerm();
    // If this fails, the lease runs out by itself.
    if (this.serving && !this.trouble) await shared.leave(this.id).catch(() => undefined);
    await readersClosed;
    recorder.close();
    await shared.db.close();
  }

  /** Gives how long to rest. */
  private async round(): Promise<number> {
    const { standing: before } = this;
    try {
      await this.step();
      return this.term?.isAlone ? RETRY_MS : POLL_MS;
    } catch (error) {
      this.noteFailure(error, { hasAnswered: this.standing !== before });
      return RETRY_MS;
    }
  }

  private async step(): Promise<void> {
    const { shared, records, recorder, serving, due } = this;
    if (!this.hasSchema) await migrateSchema(shared.db);
    this.hasSchema = true;
    // After trouble this is also the proof that it can be written to, which a standby cannot.
    if (serving && (this.trouble ?? performance.now() >= due.presence)) {
      await shared.sayPresent({ id: this.id, version, address: serving.address });
      due.presence = performance.now() + PRESENCE_MS;
    }
    const askedAt = performance.now();
    const standing = (this.standing = await shared.standing());
    if (standing.isMigrating) {
      throw new HistoryRefused(
        `${shared.db.name} holds half of a data folder: run \`watchglass migrate\` to its end`,
      );
    }
    await records.refresh(standing.lists);
    recorder.journal.write((journal) => records.mirrorNotes(journal));

    const { writer } = this;
    if (writer && !writer.isOver && writer.lease.epoch === standing.epoch) {
      await this.stepAsLeader(writer, standing);
    } else if (this.term) {
      // One that has only taken the lease may be as unable to append as this one was.
      const isLed = ![null, this.id].includes(standing.leader) && standing.ageMs < LEASE_MS;
      if (this.term.isAlone && !isLed && !(await this.rehearsals.pass())) return;
      this.clearTrouble();
      await this.endTerm();
      return this.step();
    } else await this.stepAsFollower(standing, askedAt);
    this.clearTrouble();
  }

  private async stepAsLeader(writer: LogWriter, { lastCall }: Standing): Promise<void> {
    if (writer.failure) throw writer.failure;
    if (this.recorder.journal.outage && performance.now() >= this.due.resign) return this.resign();
    if (lastCall !== null) await this.calls.take(writer.lease.epoch, lastCall);
    this.upkeep.atMostEvery(UPKEEP_MS, (signal) => keepUp(this.shared, this.recorder, signal));
    this.backfill.once((signal) => this.reader.backfill(signal));
  }

  private async stepAsFollower(
    standing: Standing,
    askedAt: number,
    { mayRejoin = true } = {},
  ): Promise<void> {
    const { reader, recorder, due } = this;
    const { outage } = recorder.journal;
    const isRepairDue = outage !== undefined && performance.now() >= due.repair;
    if (!reader.isPlaced || isRepairDue) {
      if (outage) this.options.log.error({ error: outage.error }, "this replica's journal failed");
      due.repair = performance.now() + REPAIR_MS;
      return this.rejoin({ isSound: !outage && recorder.hasAllObjects() });
    }
    try {
      await reader.readTo(standing);
    } catch (error) {
      if (!(error instanceof Diverged && mayRejoin)) throw error;
      this.options.log.warn({ cause: error.message }, "starting again from a checkpoint");
      return this.rejoin({ isSound: false });
    }
    recorder.wasLevel(performance.now() - askedAt + standing.ageMs, standing.aliveAt ?? 0);
    if (!this.serving) return;
    this.backfill.once((signal) => reader.backfill(signal));
    if (standing.leader === null || standing.leader === this.id) await this.claim(standing);
    else this.unrecorded = undefined;
  }

  private async rejoin(how: { isSound: boolean }): Promise<void> {
    const { reader, recorder, records, shared } = this;
    this.backfill.stop();
    const isNew = await reader.findPlace(how);
    recorder.journal.write((journal) => records.mirrorNotes(journal, { isNew }));
    const askedAt = performance.now();
    const standing = (this.standing = await shared.standing());
    await this.stepAsFollower(standing, askedAt, { mayRejoin: how.isSound });
    recorder.restoreRollups();
  }

  private async claim({ position }: Standing): Promise<void> {
    const lease = await this.shared.claim(this.id, position);
    if (!lease) return;
    this.writer = new LogWriter(this.shared, lease);
    const run = { ...this.options.run, replica: this.id };
    this.recorder.lead(this.writer, run, { aliveAt: lease.aliveAt ?? undefined }, this.unrecorded);
    this.unrecorded = undefined;
    this.options.log.info({ replica: this.id, epoch: lease.epoch }, "this replica leads");
    this.beginTerm();
  }

  private beginTerm(): void {
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const unlink = onAbort(this.options.signal, () => ending.abort());
    const stop = async () => {
      unlink();
      ending.abort();
      await observing;
    };
    const term = (this.term = { stop, isAlone: this.writer === undefined });
    this.agents.epoch = this.writer?.lease.epoch ?? 0;
    // The margin is for a message that is begun just before the lease runs out.
    const holdsLease = () =>
      this.writer?.isOver === false && this.recorder.behindMs() < LEASE_MS - 1000;
    const observing = this.serving?.observe({
      signal: ending.signal,
      isShared: true,
      mayPage: () => term.isAlone || holdsLease(),
      isAlone: () => term.isAlone,
      onAgentsMove: (listener) => (this.agents.onMove = listener),
    });
    // From the first failure, since on a silent link another may lead before this one is alone.
    const others = () => (this.trouble && this.standing?.replicas) ?? [];
    void this.agents.keepAsking(others, ending.signal);
  }

  /** Without its journal it makes no checkpoints, and only a follower can make that afresh. */
  private async resign(): Promise<void> {
    await this.finishTerm();
    await this.endTerm();
    Object.assign(this.due, { presence: 0, resign: performance.now() + RESIGN_MS });
    await this.shared.leave(this.id);
  }

  /** Stops observing, and gives the last batch and the outbox their moment to be written. */
  private async finishTerm(): Promise<void> {
    this.stopBackground();
    await this.term?.stop();
    const timer = setTimeout(() => this.writer?.stop(), LAST_BATCH_MS);
    await this.recorder.finishRun();
    clearTimeout(timer);
    this.writer?.stop();
  }

  /** What was not in the log is dropped. Whoever leads next gets it again from the sources. */
  private async endTerm(): Promise<void> {
    const { term, recorder } = this;
    this.writer?.stop();
    this.writer = undefined;
    this.stopBackground();
    await term?.stop();
    this.term = undefined;
    this.agents.endTerm();
    this.reader.isPlaced = false;
    if (term?.isAlone) recorder.reopen();
    else recorder.follow();
    this.options.log.info({ replica: this.id }, "this replica follows");
  }

  private noteFailure(failure: unknown, { hasAnswered }: { hasAnswered: boolean }): void {
    const { log, run, signal } = this.options;
    const error = messageOf(failure);
    const { since = performance.now(), failures = 0 } = this.trouble ?? {};
    if (error !== this.trouble?.error) log.error({ error }, "the shared history is out of reach");
    this.trouble = { error, since, failures: failures + 1 };
    // It may come back as a standby that never had the last entries, or as an empty database.
    this.reader.isPlaced = false;
    this.hasSchema = false;

    const isPatient = failures + 1 < PATIENCE.failures || performance.now() - since < PATIENCE.ms;
    if (isPatient || this.term?.isAlone === true || signal.aborted) return;
    if (hasAnswered) this.rehearsals.noteUnwritable();
    this.writer?.stop();
    this.writer = undefined;
    this.unrecorded = error;
    log.error({ replica: this.id }, "this replica observes and pages by itself");
    this.recorder.goAlone(error, { ...run, replica: this.id });
    if (this.term) this.term.isAlone = true;
    else this.beginTerm();
  }

  private stopBackground(): void {
    this.backfill.stop();
    this.upkeep.stop();
  }

  private clearTrouble(): void {
    if (this.trouble) this.options.log.info("the shared history is in reach again");
    this.trouble = undefined;
  }
}
