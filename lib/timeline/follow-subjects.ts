import type { RecordedEvent } from "../core/events";
import { nodeKey } from "../model/model";
import { clusterSince, readCluster } from "../kinds/cluster/read-cluster";
import { readNode, upstreamName } from "../kinds/node/read-node";
import { isStalled, watchReadings } from "../kinds/watch/read-watch";
import { staleReading, type Reading } from "../model/reading";
import { openDraft, type Draft } from "../model/draft";
import { apply } from "../core/reduce";
import { settleClusters } from "../kinds/cluster/settle-clusters";
import type { State } from "../core/state";

/** Something that has a state. */
export interface Subject {
  /** Its `subjectKey`. */
  key: string;
  kind: "watches" | "nodes" | "clusters";
  id: string;
  name: string;
  /** A node's. */
  upstream?: { id: string; name: string };
}

/** A subject's state from a moment on. Without a `reading`, the subject is gone. */
export interface Turn {
  subject: Subject;
  at: number;
  reading?: Reading;
  reason?: string;
}

type Sight = Omit<Turn, "at"> & { since: string };
type Key = Pick<Subject, "kind" | "id">;

/** Folds events with the reducer, and tells of each turn that a node, watch or cluster takes. */
export class SubjectFollower {
  private draft: Draft;
  private readonly last = new Map<string, Turn>();

  constructor(
    start: State,
    private readonly onTurn: (turn: Turn) => void,
  ) {
    this.draft = openDraft(start);
  }

  /** Tells of the state that each subject is in, as its first turn. */
  announce(): void {
    for (const key of this.everyKey()) {
      const turn = this.standing(key);
      if (turn) this.onTurn(turn);
    }
  }

  get upstreams(): State["upstreams"] {
    return this.draft.upstreams.rows;
  }

  /** Takes up the state after a stretch that was not recorded, which no fold can cross. */
  restate(state: State): void {
    const before = this.recall(this.everyKey());
    this.draft = openDraft(state);
    for (const key of [...before, ...this.everyKey()]) this.look(key, Date.parse(state.at));
  }

  follow(event: RecordedEvent): void {
    if (event.seq <= this.draft.seq) return;
    const before = this.recall(this.touchedBy(event));
    if (event.type === "watch.status") this.noteSilence(event.watch, event.confirmedAt, event.at);
    apply(this.draft, event);
    settleClusters(this.draft, event);
    const added = event.type === "upstream.configured" ? this.touchedBy(event) : [];
    for (const key of [...before, ...added]) this.look(key, Date.parse(event.at));
  }

  /** A watch that had gone silent was not live for all the time that it said so. */
  private noteSilence(id: string, confirmedAt: string | null, at: string): void {
    const watch = this.draft.watches.get(id);
    if (!watch || !confirmedAt || !isStalled({ ...watch, confirmedAt }, Date.parse(at))) return;
    const subject = named({ kind: "watches", id });
    this.turn({ subject, at: Date.parse(confirmedAt), reading: staleReading });
  }

  /** A subject is first looked at just before an event touches it, as most never are. */
  private recall(keys: Key[]): Key[] {
    for (const key of keys) {
      const turn = this.last.has(subjectKey(key)) ? undefined : this.standing(key);
      if (turn) this.last.set(turn.subject.key, turn);
    }
    return keys;
  }

  private standing(key: Key): Turn | undefined {
    const sight = this.sightOf(key);
    return sight && turnOf(sight, Date.parse(sight.since));
  }

  private look(key: Key, now: number): void {
    const sight = this.sightOf(key);
    const last = this.last.get(subjectKey(key));
    if (sight?.reading === last?.reading) return;
    if (sight) {
      this.turn(turnOf(sight, sight.reading?.tone === "stale" ? Date.parse(sight.since) : now));
    } else if (last) this.turn({ subject: last.subject, at: now });
  }

  private turn(turn: Turn): void {
    const { key } = turn.subject;
    const ordered = { ...turn, at: Math.max(turn.at, this.last.get(key)?.at ?? -Infinity) };
    this.last.set(key, ordered);
    this.onTurn(ordered);
  }

  private sightOf({ kind, id }: Key): Sight | undefined {
    const { nodes, upstreams, watches, clusters } = this.draft;
    switch (kind) {
      case "nodes": {
        const node = nodes.get(id);
        const upstream = node && upstreams.get(node.upstream);
        if (!node || !upstream) return undefined;
        const of = { id: upstream.id, name: upstreamName(upstream) };
        return {
          subject: nodeSubject(node.address, of),
          reading: readNode(node),
          reason: node.reason,
          since: node.trail.at(-1)?.at ?? node.since,
        };
      }
      case "watches": {
        const watch = watches.get(id);
        if (!watch) return undefined;
        const { status, error: reason, since } = watch;
        return { subject: named({ kind, id }), reading: watchReadings[status], reason, since };
      }
      case "clusters": {
        const cluster = clusters.get(id);
        if (!cluster) return undefined;
        const unseenSince = cluster.stale ? cluster.observedTrail.at(-1)?.at : undefined;
        const since = unseenSince ?? clusterSince(cluster);
        return {
          subject: named({ kind, id }),
          reading: readCluster(cluster),
          reason: cluster.reason,
          since,
        };
      }
    }
  }

  private touchedBy(event: RecordedEvent): Key[] {
    if (event.type === "run.started") return this.everyKey();
    if ("upstream" in event) {
      const { upstream } = event;
      const addresses =
        "address" in event
          ? [event.address]
          : (this.draft.upstreams.get(upstream)?.addresses ?? []);
      return addresses.map((address) => ({ kind: "nodes", id: nodeKey({ upstream, address }) }));
    }
    if ("watch" in event && event.type.startsWith("watch.")) {
      // A Karmada member that is not probed is as fresh as the watch that tells of it.
      const members = [...this.draft.clusters.rows.values()]
        .filter(({ karmada }) => karmada?.watch === event.watch)
        .map(({ name }): Key => ({ kind: "clusters", id: name }));
      return [{ kind: "watches", id: event.watch }, ...members];
    }
    return "cluster" in event && event.cluster ? [{ kind: "clusters", id: event.cluster }] : [];
  }

  private everyKey(): Key[] {
    return (["nodes", "watches", "clusters"] as const).flatMap((kind) =>
      [...this.draft[kind].rows.keys()].map((id) => ({ kind, id })),
    );
  }
}

function turnOf({ subject, reading, reason }: Sight, at: number): Turn {
  return { subject, at, reading, reason };
}

export function nodeSubject(address: string, upstream: { id: string; name: string }): Subject {
  const id = nodeKey({ upstream: upstream.id, address });
  return { key: subjectKey({ kind: "nodes", id }), kind: "nodes", id, name: address, upstream };
}

export function named({ kind, id }: Key): Subject {
  return { key: subjectKey({ kind, id }), kind, id, name: id, upstream: undefined };
}

function subjectKey({ kind, id }: Key): string {
  return `${kind}:${id}`;
}
