import type { State } from "../core/state";

/** Copies a map at its first write, so a batch costs one copy however many events it holds. */
class Table<Row> {
  private copy: Map<string, Row> | undefined;

  constructor(private readonly original: ReadonlyMap<string, Row>) {}

  get rows(): ReadonlyMap<string, Row> {
    return this.copy ?? this.original;
  }

  get(key: string): Row | undefined {
    return this.rows.get(key);
  }

  set(key: string, row: Row): void {
    this.writable().set(key, row);
  }

  /** Does nothing when the row is absent. */
  update(key: string, change: (row: Row) => Partial<Row>): void {
    const row = this.get(key);
    if (row) this.set(key, { ...row, ...change(row) });
  }

  delete(key: string): void {
    this.writable().delete(key);
  }

  private writable(): Map<string, Row> {
    return (this.copy ??= new Map(this.original));
  }
}

/** A state that is being changed. The state that it was opened from stays as it was. */
export type Draft = {
  [Key in keyof State]: State[Key] extends ReadonlyMap<string, infer Row> ? Table<Row> : State[Key];
};

export function openDraft(state: State): Draft {
  return {
    ...state,
    watches: new Table(state.watches),
    upstreams: new Table(state.upstreams),
    nodes: new Table(state.nodes),
    clusters: new Table(state.clusters),
    gateways: new Table(state.gateways),
    findings: new Table(state.findings),
    waits: new Table(state.waits),
  };
}

export function closeDraft(draft: Draft): State {
  return {
    ...draft,
    watches: draft.watches.rows,
    upstreams: draft.upstreams.rows,
    nodes: draft.nodes.rows,
    clusters: draft.clusters.rows,
    gateways: draft.gateways.rows,
    findings: draft.findings.rows,
    waits: draft.waits.rows,
  };
}
