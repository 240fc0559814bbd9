import { fromSnapshot, type Snapshot, type State } from "@/lib/core/state";
import type { Mark } from "./journal";
import { unpack } from "./packed";
import type { Sql } from "./sql";

/** The recent past starts from one of these, and they share most of their rows with the live state. */
const HELD = 2;

/** The whole state after some events. The newest are held in memory, as a large one is slow to unpack. */
export class CheckpointTable {
  private held: State[] = [];

  constructor(private readonly sql: Sql) {}

  put({ seq, at }: Pick<State, "seq" | "at">, packed: Buffer): void {
    const values = [seq, Date.parse(at), packed];
    this.sql.run("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)", ...values);
  }

  /** Call it once `put` has been committed. */
  hold(state: State): void {
    const others = this.held.filter(({ seq }) => seq !== state.seq);
    this.held = [...others, state].sort((a, b) => b.seq - a.seq).slice(0, HELD);
  }

  dropHeld(): void {
    this.held = [];
  }

  oldest(): Mark | undefined {
    return this.mark("ORDER BY seq");
  }

  upTo(at: number): Mark | undefined {
    return this.mark("WHERE at <= ? ORDER BY at DESC, seq DESC", at);
  }

  between(after: number, until: number): Mark[] {
    const text = "SELECT at, seq FROM checkpoints WHERE seq > ? AND at <= ? ORDER BY seq";
    return this.sql.rows<Mark>(text, after, until);
  }

  /** The first that is later than an event, or else the last. */
  past(seq: number): Mark | undefined {
    return this.mark("WHERE seq > ? ORDER BY seq", seq) ?? this.mark("ORDER BY seq DESC");
  }

  after(seq: number): State | undefined {
    if (!this.mark("WHERE seq = ?", seq)) return undefined;
    const held = this.held.find((state) => state.seq === seq);
    if (held) return held;
    const [packed] = this.sql.column<Buffer>("SELECT state FROM checkpoints WHERE seq = ?", seq);
    const state = packed && fromSnapshot(unpack(packed) as Snapshot);
    if (state) this.hold(state);
    return state;
  }

  private mark(where: string, ...values: number[]): Mark | undefined {
    return this.sql.rows<Mark>(`SELECT at, seq FROM checkpoints ${where} LIMIT 1`, ...values)[0];
  }
}
