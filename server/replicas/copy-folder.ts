import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { RecordedEvent } from "@/lib/core/events";
import { emptyState, toSnapshot, type State } from "@/lib/core/state";
import { eachEvent, foldUpTo } from "../queries/recording";
import type { Journal, Mark } from "../store/journal";
import { localRecords } from "../store/local-records";
import { HistoryRefused } from "../store/migrate";
import { openJournal } from "../store/open-journal";
import { Database } from "../store/postgres/database";
import { migrateSchema } from "../store/postgres/schema";
import { SharedLog, type Lease } from "../store/postgres/shared-log";
import { SharedRecords } from "../store/postgres/shared-records";
import { listNames, type RecordList } from "../store/records";
import type { Logger } from "../util/log";
import { finish } from "../util/steps";
import { encode, markOf, startAt, type Entry } from "./entry";
import { eventsPerCheckpoint } from "./log-upkeep";

/** Every run takes the lease under one name, so the next need not wait for one that was killed. */
const HOLDER = "migrate";
const EVENTS_AT_A_TIME = 5000;
const ALWAYS = { from: -Infinity, to: Infinity };

export interface CopyOptions {
  dir: string;
  url: string;
  log: Logger;
  /** Called after each step that an interruption would not undo. */
  onProgress?: (events: number) => void;
}

export type Copied = { events: number; notes: number; incidents: number } | "already";

/**
 * Copies a data folder into an empty PostgreSQL, or goes on with a copy of it that was cut short.
 * No replica starts until it has ended.
 */
export async function copyFolder(options: CopyOptions): Promise<Copied> {
  const { dir, url } = options;
  if (!existsSync(join(dir, "history.db"))) throw new Error(`there is no history.db in ${dir}`);
  const { journal, setAside } = openJournal(dir);
  const db = new Database(url);
  try {
    if (setAside) throw new Error(`the history is damaged, and has been set aside as ${setAside}`);
    await migrateSchema(db);
    return await new Copy(journal, new SharedLog(db), options).run();
  } finally {
    journal.close();
    await db.close();
  }
}

class Copy {
  private lease: Lease = { epoch: 0, position: 0 };
  private events = 0;

  constructor(
    private readonly journal: Journal,
    private readonly shared: SharedLog,
    private readonly options: CopyOptions,
  ) {}

  async run(): Promise<Copied> {
    const { journal, shared } = this;
    const last = foldUpTo(journal, Number.MAX_SAFE_INTEGER);
    if (!last) throw new Error(`nothing has been recorded in ${this.options.dir}`);
    const { position, seq, isMigrating } = await shared.standing();
    const isCopied = async (end: Mark | undefined) =>
      end !== undefined && (await shared.positionOf(end)) !== undefined;
    if (!isMigrating && (await isCopied(markOf(last)))) return "already";

    const reached = journal.read({ after: seq - 1, limit: 1 }).map(markOf)[0];
    const isOurs = position === 0 || (isMigrating && (await isCopied(reached)));
    const lease = isOurs && (await shared.claim(HOLDER, position, { isMigrating: true }));
    if (!lease) {
      throw new HistoryRefused(
        `${shared.db.name} already holds another history. Give migrate an empty database, or stop the replicas and drop the watchglass_ tables`,
      );
    }
    this.lease = lease;
    await this.copyHistory(position === 0 ? undefined : seq, last);
    const records = await this.copyRecords();
    await shared.leave(HOLDER);
    return { events: this.events, ...records };
  }

  private async copyHistory(copiedUpTo: number | undefined, last: State): Promise<void> {
    const { journal, shared } = this;
    const first = this.firstState();
    if (copiedUpTo === undefined) {
      await shared.dropCheckpoints();
      await this.addCheckpoint(first, 0);
    }
    let checkpointed = (await shared.checkpointUpTo())?.seq ?? 0;
    let from = { seq: first.seq, at: -Infinity };
    const marks = journal.marks(first.seq, Number.MAX_SAFE_INTEGER);
    for (const end of [...marks.filter(({ seq }) => seq < last.seq), markOf(last)]) {
      const isLast = end.seq === last.seq;
      const span = { from: from.at + 1, to: isLast ? Infinity : end.at };
      const after = Math.max(from.seq, copiedUpTo ?? 0);
      from = end;
      // A history that ends at its first checkpoint still needs an entry to end with.
      if (end.seq <= after && this.lease.position > 0) continue;

      const state = isLast ? last : journal.checkpointAfter(end.seq);
      // A block is listed by every span that it overlaps, and belongs to the one that it ends in.
      const blocks = [...journal.rollups(span), ...journal.coarseRollups(span)];
      const rollups = blocks.filter(({ to }) => to <= span.to);
      await this.copyEvents(after, end, { state: state && toSnapshot(state), rollups });
      if (!state || isLast || end.seq - checkpointed < eventsPerCheckpoint(state)) continue;
      await this.addCheckpoint(state);
      checkpointed = end.seq;
    }
    await this.addCheckpoint(last);
  }

  /** The first events of a history that was never pruned come before its first checkpoint. */
  private firstState(): State {
    const { journal } = this;
    const [first] = journal.read({ limit: 1 });
    const oldest = journal.oldest();
    if (first?.seq === 1) return { ...emptyState, at: first.at };
    return (oldest && journal.checkpointAfter(oldest.seq)) ?? emptyState;
  }

  /** The last entry has the state as the folder has it, which an older release may have folded. */
  private async copyEvents(after: number, end: Mark, ending: Entry): Promise<void> {
    let events: RecordedEvent[] = [];
    let from = after;
    for (const event of eachEvent(this.journal, { after, before: end.seq + 1 })) {
      if (events.push(event) < EVENTS_AT_A_TIME || event.seq === end.seq) continue;
      await this.append({ after: from, events }, markOf(event));
      [events, from] = [[], event.seq];
    }
    await this.append({ after: from, events, ...ending }, end);
  }

  private async append(entry: Entry, last: Mark): Promise<void> {
    const { journal, shared } = this;
    const { events = [], state } = entry;
    const listed = events.flatMap((event) => {
      const { type, seq } = event;
      // After an outage, the objects of every watch were written afresh.
      if (type === "recording.resumed") return state?.watches.map(({ id }) => ({ id, seq })) ?? [];
      return type === "watch.listed" ? [{ id: event.watch, seq }] : [];
    });
    const baselines: Entry["baselines"] = listed.flatMap(({ id, seq }) => {
      const objects = journal.objects(id, seq);
      return objects ? [[seq, id, objects] as const] : [];
    });
    const aliveAt = Math.max(last.at, journal.aliveAt() ?? 0);
    const kept = await encode({ ...entry, baselines });
    const next = await shared.append(this.lease, { last, aliveAt, kept });
    if (!next) throw new Error("another `watchglass migrate` has taken over");
    this.lease = next;
    this.events += events.length;
    this.options.onProgress?.(this.events);
  }

  private async addCheckpoint(state: State, known?: number): Promise<void> {
    const mark = markOf(state);
    const position = known ?? (await this.shared.positionOf(mark));
    if (position === undefined) return;
    const body = await encode(finish(startAt(state, this.journal)));
    await this.shared.addCheckpoint({ ...mark, position }, body);
  }

  private async copyRecords() {
    const { journal, options } = this;
    const closed = { history: journal, outage: undefined, write: () => false };
    const local = localRecords(options.dir, closed, options.log);
    const records = new SharedRecords(this.shared.db, options.log);
    for (const name of listNames) {
      const list = await local.list(name, z.unknown());
      await records.overwrite(name, await itemsOf(list));
    }
    const notes = journal.notes(ALWAYS);
    await records.overwrite("notes", notes);
    const ids = await local.incidents.ids();
    for (const id of ids) await records.incidents.put(id, await local.incidents.get(id));
    return { notes: notes.length, incidents: ids.length };
  }
}

/** A list that cannot be read looks empty, and only a change says why. This one changes nothing. */
function itemsOf(list: RecordList<unknown>): Promise<readonly unknown[]> {
  return new Promise((resolve, reject) => {
    const look = (items: readonly unknown[]): never => {
      resolve(items);
      throw new Error("nothing is to be changed");
    };
    list.change(look).catch(reject);
  });
}
