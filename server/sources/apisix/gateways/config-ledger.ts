import { hash } from "node:crypto";
import type { LackedChange } from "@/lib/kinds/gateway/config-sync";
import { stepThrough } from "@/lib/util/steps";
import type { Consumer, Item, Update } from "@/server/sources/watch/source";
import { isRecord } from "@/server/config/data-path";
import { parseJson } from "@/server/util/parse";
import { runGently } from "@/server/util/steps";
import { locate } from "../apisix-object";

const CORE_KINDS = ["routes", "upstreams", "services"];
/** A gateway gives 0 for one of these when the feature or plugin that reads it is off. */
const OPTIONAL_KINDS = ["ssls", "consumers", "global_rules", "stream_routes", "protos"];
/** The kinds that `apisix_etcd_modify_indexes` covers. */
export const INDEXED_KINDS = [...CORE_KINDS, ...OPTIONAL_KINDS];
/** What a gateway reads, and no index covers. */
const UNINDEXED_KINDS = ["plugin_configs", "consumer_groups", "plugin_metadata", "secrets"];
/** For each kind. Only a stuck gateway needs them, to name what it lacks. */
const MOST_DELETIONS = 1000;

/** For each kind, the highest revision among the objects that a gateway holds. */
export type Indexes = ReadonlyMap<string, bigint>;

interface Entry {
  path: string;
  created: bigint;
  revision: bigint;
  seenAt: number;
  isBroken: boolean;
  /** A digest of its plugins' settings, and the revision at which they last changed. */
  plugins?: { digest: string; revision: bigint };
}

export interface Lack extends Omit<LackedChange, "revision"> {
  revision: bigint;
  seenAt: number;
}

export interface Comparison {
  revision: bigint;
  etcdRevision: bigint;
  /** Oldest first. */
  lacks: Lack[];
  passedOver: string[];
  /** All that it is seen to lack has new settings for a plugin, whose schema we do not know. */
  mayHaveRejected: boolean;
  /** Changes that no index can show, and that are later than all that it is known to hold. */
  unconfirmed: string[];
  /** It holds an object that etcd does not, and whose deletion we did not see. */
  holdsUnknown: boolean;
}

/** When each key of a prefix was last written, to tell what a gateway lacks. It keeps no values. */
export class ConfigLedger implements Consumer<Buffer> {
  /** Rises when revisions may have begun to mean something else. It is 0 before the first list. */
  epoch = 0;
  /** The last revision that is known to have touched the prefix. */
  revision = 0n;
  private kinds = emptyKinds();
  /** The revisions of deletions, and of writes to kinds with no index. */
  private readonly unindexed = new Map<string, bigint>();

  constructor(private readonly prefix: string) {}

  /** A consumer that feeds this ledger, and then `next`. */
  before(next: Consumer<Buffer>): Consumer<Buffer> {
    return {
      replace: async (...list) => {
        await Promise.all([this.replace(...list), next.replace(...list)]);
      },
      update: (updates) => [this, next].forEach((each) => each.update(updates)),
    };
  }

  async replace(items: readonly Item<Buffer>[], shortcut?: readonly Update<Buffer>[]) {
    if (shortcut) {
      this.update(shortcut);
      return;
    }
    this.epoch += 1;
    this.revision = 0n;
    this.kinds = emptyKinds();
    this.unindexed.clear();
    await runGently(stepThrough(items, (item) => this.update([{ kind: "put", item }])));
  }

  update(updates: readonly Update<Buffer>[]): void {
    const seenAt = Date.now();
    for (const update of updates) {
      const { key, revision: text } = update.kind === "put" ? update.item : update;
      const revision = BigInt(text);
      if (revision > this.revision) this.revision = revision;
      const path = key.slice(this.prefix.length);
      const [folder = "", name, ...nested] = path.split("/");
      const kind = this.kinds.get(folder);
      const isUnindexed = kind ? update.kind === "delete" : UNINDEXED_KINDS.includes(folder);
      this.unindexed.delete(path);
      if (name && isUnindexed) dropOldest(this.unindexed.set(path, revision));
      if (!kind || !name || nested.length > 0) continue;

      const last = kind.live.get(path);
      kind.deleted.delete(path);
      if (update.kind === "put") {
        const { identity, value } = update.item;
        // The store judges the kinds that it reads.
        const isBroken = !locate(key, this.prefix) && parseJson(value.toString()) === undefined;
        const digest = digestOfPlugins(value);
        const plugins =
          digest === last?.plugins?.digest
            ? last?.plugins
            : digest
              ? { digest, revision }
              : undefined;
        kind.live.set(path, {
          path,
          created: BigInt(identity),
          revision,
          seenAt,
          isBroken,
          plugins,
        });
      } else if (last) {
        kind.live.delete(path);
        kind.deleted.set(path, { last, lack: { path, change: "deleted", revision, seenAt } });
        dropOldest(kind.deleted);
      }
    }
  }

  /** `invalid` are the paths of values that a gateway rejects, and so never counts. */
  compare(indexes: Indexes, invalid: ReadonlySet<string>): Comparison {
    const revision = highest(indexes.values());
    const lacks: Lack[] = [];
    const passedOver: string[] = [];
    let newest = 0n;
    let holdsUnknown = false;
    let mayHaveRejected = true;
    const compared = [...this.kinds].flatMap(([name, kind]) => {
      const index = indexes.get(name);
      const isOff = index === undefined || (index === 0n && OPTIONAL_KINDS.includes(name));
      return isOff ? [] : { name, kind, index };
    });

    for (const { name, kind, index } of compared) {
      const live = [...kind.live.values()];
      const valid = live.filter(({ path, isBroken }) => !isBroken && !invalid.has(path));
      const newer = valid.filter((entry) => entry.revision > index);
      newest = highest([newest, highest(valid.map((entry) => entry.revision))]);
      // The index falls when its key is deleted, so one that no live key explains has not.
      const couldBe = (entry: Entry) => entry.created <= index && index <= entry.revision;
      const isLive = live.some(couldBe);
      const held = isLive
        ? undefined
        : [...kind.deleted.values()].findLast(({ last }) => couldBe(last));
      // The index of another kind may be that of a nested key, such as a consumer's credential.
      holdsUnknown ||= !isLive && !held && index > 0n && CORE_KINDS.includes(name);
      const arePlugins = newer.every(({ plugins }) => plugins && plugins.revision > index);
      const wentPast = !held && newer.every((entry) => entry.revision < revision);
      // Its watch went on past these, which break a rule that we do not know, such as a plugin's.
      if (wentPast && (arePlugins || newer.length === 1)) {
        for (const { path } of newer) passedOver.push(path);
        continue;
      }
      mayHaveRejected &&= arePlugins && !held;
      for (const { path, created, revision, seenAt } of newer) {
        lacks.push({ path, change: created > index ? "added" : "modified", revision, seenAt });
      }
      if (held) lacks.push(held.lack);
    }

    // No index shows the deletion of an older key. But a watch that is stuck lacks all that follows.
    const [first] = lacks.sort(byRevision);
    const later = compared
      .flatMap(({ kind }) => [...kind.deleted.values()])
      .filter(({ last }) => last.created <= revision)
      .map(({ lack }) => lack)
      .filter((lack) => first && lack.revision >= first.revision && lack.revision > revision);
    const all = [...new Set([...lacks, ...later])].sort(byRevision);
    const unconfirmed = [...this.unindexed].filter(([, at]) => at > revision).map(([path]) => path);
    return {
      revision,
      etcdRevision: first ? newest : revision,
      lacks: all,
      passedOver,
      mayHaveRejected,
      unconfirmed,
      holdsUnknown,
    };
  }
}

function digestOfPlugins(value: Buffer): string | undefined {
  const object = value.includes('"plugins"') ? parseJson(value.toString()) : undefined;
  const plugins = isRecord(object) ? object.plugins : undefined;
  const hasAny = isRecord(plugins) && Object.keys(plugins).length > 0;
  return hasAny ? hash("sha1", JSON.stringify(plugins)) : undefined;
}

function dropOldest(changes: Map<string, unknown>): void {
  const [oldest = ""] = changes.keys();
  if (changes.size > MOST_DELETIONS) changes.delete(oldest);
}

function emptyKinds() {
  return new Map(
    INDEXED_KINDS.map((name) => [
      name,
      { live: new Map<string, Entry>(), deleted: new Map<string, { last: Entry; lack: Lack }>() },
    ]),
  );
}

function byRevision(a: Lack, b: Lack): number {
  return Number(a.revision - b.revision);
}

export function highest(revisions: Iterable<bigint>): bigint {
  return [...revisions].reduce((top, each) => (each > top ? each : top), 0n);
}
