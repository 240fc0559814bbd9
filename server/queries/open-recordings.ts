import { emptyState } from "@/lib/core/state";
import type { RollupBlock } from "@/lib/protocol/slice";
import type { History, HistoryFile } from "../store/journal";
import { readHistory } from "../store/read-history";
import { memoryJournal } from "../store/sqlite-journal";
import { takingTurns } from "../util/steps";
import type { OwnHistory } from "./calls";
import { loadIncident } from "./incidents/load-incident";
import { foldUpTo, withGap, withUnsaved, type Recording } from "./recording";

/** An open incident is a database in memory, so only the last few stay open. */
const MOST_INCIDENTS = 2;
/**
 * Connections of one process to one file share how it was opened. So the recorder could not begin
 * to write a file that had been read-only while this one was kept.
 */
const IDLE_MS = 10_000;

/** Something that is closed once it has been let go, and the last of its users has finished. */
class Shared<Thing extends { close(): void }> {
  private readonly uses = new Set<Promise<unknown>>();

  constructor(readonly opening: Promise<Thing>) {}

  use<Result>(work: (thing: Thing) => Promise<Result>): Promise<Result> {
    const using = this.opening.then(work).finally(() => this.uses.delete(using));
    this.uses.add(using);
    return using;
  }

  async letGo(): Promise<void> {
    await Promise.allSettled(this.uses);
    await this.opening.then(
      (thing) => thing.close(),
      () => undefined,
    );
  }
}

type OpenHistory = Shared<History & { close(): void }>;
type OpenIncident = Shared<Awaited<ReturnType<typeof loadIncident>>>;

/** What the queries' thread has open: the server's own history, and the last few incidents. */
export class OpenRecordings {
  private own: { file?: HistoryFile; history: OpenHistory; idle: NodeJS.Timeout } | undefined;
  /** The one that was used longest ago comes first. */
  private readonly incidents = new Map<string, OpenIncident>();
  private readonly inTurn = takingTurns();
  private readonly closing = new AbortController();

  withOwn<Result>(
    { file, extent, outage, unsaved }: OwnHistory,
    work: (recording: Recording) => Promise<Result>,
  ): Promise<Result> {
    const result = this.historyIn(file).use((saved) => {
      const blocks = unsaved.map((block) => JSON.parse(block) as RollupBlock);
      const history = withUnsaved(outage ? withGap(saved, outage.gap) : saved, blocks);
      const latest = () => foldUpTo(history, extent.to) ?? emptyState;
      return work({ history, extent, outage: outage?.error, latest });
    });
    if (outage) void this.closeOwn();
    return result;
  }

  /** Gives nothing if the incident is not open and there is no file to open. */
  async withIncident<Result>(
    key: string,
    file: Uint8Array | undefined,
    work: (recording: Recording) => Promise<Result>,
  ): Promise<Result | undefined> {
    const incident = this.incidents.get(key) ?? (file && this.load(key, file));
    if (!incident) return undefined;
    this.incidents.delete(key);
    this.incidents.set(key, incident);
    const result = incident.use(work);
    for (const oldest of [...this.incidents.keys()].slice(0, -MOST_INCIDENTS)) this.forget(oldest);
    return result;
  }

  forget(key: string): void {
    void this.incidents.get(key)?.letGo();
    this.incidents.delete(key);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.closeOwn();
  }

  private historyIn(file: HistoryFile | undefined): OpenHistory {
    if (this.own && this.own.file?.opening === file?.opening) {
      this.own.idle.refresh();
      return this.own.history;
    }
    void this.closeOwn();
    const history = new Shared(Promise.resolve(file ? readHistory(file.path) : memoryJournal()));
    this.own = { file, history, idle: setTimeout(() => void this.closeOwn(), IDLE_MS) };
    return history;
  }

  private async closeOwn(): Promise<void> {
    const { own } = this;
    this.own = undefined;
    clearTimeout(own?.idle);
    await own?.history.letGo();
  }

  private load(key: string, file: Uint8Array): OpenIncident {
    const incident = new Shared(this.inTurn(() => loadIncident(file, this.closing.signal)));
    incident.opening.catch(() => {
      if (this.incidents.get(key) === incident) this.incidents.delete(key);
    });
    return incident;
  }
}
