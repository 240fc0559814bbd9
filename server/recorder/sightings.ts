import type { RecordedEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import type { Freshness } from "@/lib/kinds/run/run";
import { isoTime } from "@/lib/model/fields";
import type { SeriesId } from "@/lib/protocol/socket";
import type { Sighting } from "./reporter";
import { Rollups } from "./rollups";

export interface Sighted {
  sighting: Sighting;
  at: number;
}

/** When each thing was last seen, and how fast it answered: what changes without being an event. */
export class Sightings {
  readonly rollups = new Rollups();
  listener: ((sighting: Sighting) => void) | undefined;
  private readonly watches = new Map<string, { at: number; revision: string }>();
  private readonly clusters = new Map<string, number>();
  private readonly nodes = new Map<string, number>();
  /** Those of the batch that is being gathered, and of the one that is being committed. */
  private gathered: Sighted[] = [];
  private unpublished: Sighted[] = [];

  note(sighting: Sighting, now: number): void {
    this.listener?.(sighting);
    this.gathered.push({ sighting, at: now });
    switch (sighting.of) {
      case "watch":
        this.sample(`watch-revision:${sighting.id}`, Number(sighting.revision), now);
        break;
      case "cluster":
        this.sample(`cluster-latency:${sighting.name}`, sighting.latencyMs, now);
        break;
      case "node":
        if (isSample(sighting.latencyMs))
          this.rollups.recordNode(sighting.key, sighting.latencyMs, now);
        break;
    }
  }

  /** Freshness moves on with each batch, so it never vouches for a change that is not yet shown. */
  publish(): void {
    for (const { sighting, at } of this.unpublished.splice(0)) {
      if (sighting.of === "node") this.nodes.set(sighting.key, at - (sighting.ageMs ?? 0));
      else if (sighting.of === "cluster") this.clusters.set(sighting.name, at);
      else this.watches.set(sighting.id, { at, revision: sighting.revision });
    }
  }

  /** Ends a batch, and gives its sightings. The next `publish` is of these. */
  cut(): readonly Sighted[] {
    const batch = this.gathered.splice(0);
    this.unpublished = this.unpublished.concat(batch);
    return batch;
  }

  forgetUnpublished(): void {
    this.gathered = [];
    this.unpublished = [];
  }

  clear(): void {
    this.forgetUnpublished();
    for (const table of [this.watches, this.clusters, this.nodes, this.rollups]) table.clear();
  }

  /** Counts the object changes among events: those of one watch and one moment in one go. */
  countChanges(events: readonly RecordedEvent[]): void {
    const changes = events.filter((event) => event.type === "object.changed");
    let counted = 0;
    changes.forEach(({ watch, at }, index) => {
      const next = changes[index + 1];
      if (next?.watch === watch && next.at === at) return;
      this.rollups.record(`watch-changes:${watch}`, 1, Date.parse(at), index + 1 - counted);
      counted = index + 1;
    });
  }

  /** A watch that is added again starts from nothing. */
  forgetWatch(id: string): void {
    this.watches.delete(id);
    const isOther = ({ sighting }: Sighted) => sighting.of !== "watch" || sighting.id !== id;
    this.gathered = this.gathered.filter(isOther);
    this.unpublished = this.unpublished.filter(isOther);
  }

  /** For a heartbeat, which comes after the changes that are pending and must not undo them. */
  withUnpublished(state: State): Freshness {
    const [watches, clusters] = [new Map(this.watches), new Map(this.clusters)];
    for (const { sighting, at } of this.unpublished.concat(this.gathered)) {
      if (sighting.of === "cluster") clusters.set(sighting.name, at);
      if (sighting.of === "watch") watches.set(sighting.id, { at, revision: sighting.revision });
    }
    return this.freshness(state, [], { watches, clusters });
  }

  /** Covers every watch and cluster, and the given nodes. */
  freshness(
    state: State,
    nodeKeys: Iterable<string>,
    { watches, clusters } = { watches: this.watches, clusters: this.clusters },
  ): Freshness {
    return {
      watches: [...watches].flatMap(([id, { at, revision }]) =>
        state.watches.has(id) ? [{ id, confirmedAt: isoTime(at), revision }] : [],
      ),
      clusters: [...clusters].flatMap(([name, at]) =>
        state.clusters.get(name)?.observedAt ? [{ name, observedAt: isoTime(at) }] : [],
      ),
      nodes: [...nodeKeys].flatMap((key) => {
        const at = this.nodes.get(key);
        return at && state.nodes.get(key)?.observedAt ? [{ key, observedAt: isoTime(at) }] : [];
      }),
    };
  }

  /** Frees what belongs to things that are gone. */
  prune(state: State, now: number): void {
    for (const table of ["watches", "clusters", "nodes"] as const) {
      for (const key of this[table].keys()) if (!state[table].has(key)) this[table].delete(key);
    }
    this.rollups.prune(now);
  }

  private sample(id: SeriesId, value: number | undefined, now: number) {
    if (isSample(value)) this.rollups.record(id, value, now);
  }
}

function isSample(value: number | undefined): value is number {
  return Number.isFinite(value);
}
