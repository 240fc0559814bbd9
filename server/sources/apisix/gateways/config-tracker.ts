import type { ConfigSync, LackedChange, Obstacle } from "@/lib/kinds/gateway/config-sync";
import type { GatewayConfig } from "@/server/config/config";
import { highest, type ConfigLedger, type Lack } from "./config-ledger";
import type { Metrics } from "./read-metrics";

const MOST_NAMED = 20;
/** A scrape reaches one worker, so one that is stuck may go unseen for this many times `staleAfter`. */
const WORKER_MEMORY = 4;

/** What came of asking for metrics. `isOff` is an answer that a gateway without the plugin gives. */
export type Scrape = { metrics: Metrics } | { error: string; isOff: boolean };

/** What our own side knows at this moment. */
export interface Ours {
  isLive: boolean;
  /** The paths whose values a gateway rejects. */
  invalid: ReadonlySet<string>;
  /** A watch that has fallen silent since then would not have been noticed yet. */
  vouchedAt: number;
}

/** A sign in `/v1/healthcheck` of an old config. `id` is the same for as long as the sign is. */
export interface Sign extends LackedChange {
  id: string;
}

/** One stretch of being behind, which ends when the gateway has all that it lacked at the start. */
interface Lag {
  target: bigint;
  indexes: string;
  since: number;
  seenAt: number;
  hasRelapsed: boolean;
  sync: ConfigSync;
}

/** Follows whether one gateway's config is current: by its metrics, and by its health report. */
export class ConfigTracker {
  private byMetrics: ConfigSync;
  private lag: Lag | undefined;
  private currentAt = 0;
  private epoch = 0;
  private hadIndexes = false;
  private wasAhead = false;
  private following = false;
  /** Its report has been seen without a sign since it was last stale. */
  private wasClear = false;
  /** Undefined while its report cannot be held against ours. */
  private signs: Map<string, Sign & { since: number }> | undefined;

  /** A source that is a file has no ledger. */
  constructor(
    private readonly gateway: Pick<GatewayConfig, "metrics" | "staleAfter">,
    private readonly ledger: ConfigLedger | undefined,
  ) {
    if (!ledger) this.byMetrics = unchecked("standalone");
    else if (gateway.metrics === undefined) this.byMetrics = unchecked("no_metrics_url");
    else this.byMetrics = { status: "unknown" };
  }

  /** `at` is when the scrape began, since a slow one shows the gateway as it was then. */
  scraped(scrape: Scrape, ours: Ours, at: number): void {
    if (!this.ledger) return;
    if ("metrics" in scrape && scrape.metrics.indexes.size > 0) {
      this.hadIndexes = true;
      this.byMetrics = this.compare(scrape.metrics, this.ledger, ours, at);
    } else if ("metrics" in scrape) {
      this.byMetrics = unchecked("no_indexes");
    } else {
      const { error, isOff } = scrape;
      const sync = isOff && !this.hadIndexes ? unchecked("no_indexes") : unknown("scrape_failed");
      this.byMetrics = { ...sync, error };
    }
  }

  reported(signs: Sign[] | undefined, now: number): void {
    const before = this.signs;
    this.signs =
      signs &&
      new Map(signs.map((sign) => [sign.id, before?.get(sign.id) ?? { ...sign, since: now }]));
  }

  sync({ isLive, vouchedAt }: Ours, now: number): ConfigSync {
    const { byMetrics } = this;
    const isUnchecked = byMetrics.status === "unchecked";
    if (!isLive) return isUnchecked ? byMetrics : unknown("watch_not_live");
    const isStale = byMetrics.status === "stale" && !byMetrics.doubtful;
    if (isStale || byMetrics.obstacle === "other_history") return byMetrics;

    // Indexes show every write, so beside them the report adds only the deletion of an older key.
    const signs = [...(this.signs?.values() ?? [])].filter(
      ({ change }) => change === "deleted" || byMetrics.revision === undefined,
    );
    const old = signs.filter(
      ({ since }) => now - since >= this.gateway.staleAfter && since <= vouchedAt,
    );
    const [oldest] = old.sort((a, b) => a.since - b.since);
    if (!oldest) {
      this.wasClear ||= this.signs !== undefined && signs.length === 0;
      if (isUnchecked) return { ...byMetrics, following: this.wasClear };
      if (byMetrics.status !== "current" || signs.length === 0) return byMetrics;
      return { ...byMetrics, status: "behind", lacks: lacksOf(signs) };
    }
    this.wasClear = false;
    const doubtful = old.every(({ change }) => change !== "deleted") ? "report" : undefined;
    return { ...byMetrics, status: "stale", lacks: lacksOf(old), doubtful, following: undefined };
  }

  private compare(metrics: Metrics, ledger: ConfigLedger, ours: Ours, at: number): ConfigSync {
    const { indexes, reachesEtcd } = metrics;
    if (!ours.isLive || ledger.epoch === 0) return unknown("watch_not_live");
    if (ledger.epoch !== this.epoch) this.lag = undefined;
    this.epoch = ledger.epoch;

    // Once, it may only have heard of a write before we did.
    const isAhead = highest(indexes.values()) > ledger.revision;
    const isStillAhead = isAhead && (this.wasAhead || this.byMetrics.revision === undefined);
    this.wasAhead = isAhead;
    if (isStillAhead) return unknown("other_history");
    if (isAhead) return this.byMetrics;

    const comparison = ledger.compare(indexes, ours.invalid);
    const { lacks, passedOver, unconfirmed, holdsUnknown } = comparison;
    const known = {
      revision: String(comparison.revision),
      etcdRevision: String(comparison.etcdRevision),
      passedOver: firstFew(passedOver),
      reachesEtcd,
    };
    const [oldest] = lacks;
    if (oldest) {
      const sync = this.fallBehind(known, oldest, lacks, [...indexes].join(), at);
      // A value that one worker took is valid.
      const isInDoubt = comparison.mayHaveRejected && reachesEtcd !== false && !sync.workersDiffer;
      return isInDoubt && sync.status === "stale" ? { ...sync, doubtful: "plugins" } : sync;
    }
    if (holdsUnknown) return { ...known, ...unknown("unknown_object") };

    const { lag } = this;
    this.currentAt = at;
    if (lag && at - lag.seenAt > WORKER_MEMORY * this.gateway.staleAfter) this.lag = undefined;
    else if (lag?.hasRelapsed && lag.sync.status === "stale") return lag.sync;
    this.following = true;
    return { ...known, status: "current", unconfirmed: firstFew(unconfirmed) };
  }

  private fallBehind(
    known: Omit<ConfigSync, "status">,
    oldest: Lack,
    lacks: Lack[],
    indexes: string,
    at: number,
  ): ConfigSync {
    const { lag: last } = this;
    const wasCurrent = last !== undefined && this.currentAt > last.seenAt;
    // A key that is written over and over is never old, but the indexes then stand still.
    const goesOn =
      last && (oldest.revision <= last.target || (!wasCurrent && indexes === last.indexes));
    const since = goesOn ? last.since : Math.max(oldest.seenAt, this.currentAt);
    const isStale = goesOn && at - since >= this.gateway.staleAfter;
    const hasRelapsed = goesOn ? last.hasRelapsed || wasCurrent : false;
    if (isStale) this.following = false;
    else if (last && !goesOn) this.following = true;

    const sync: ConfigSync = {
      ...known,
      status: isStale ? "stale" : "behind",
      lacks: lacksOf(lacks.map((lack) => ({ ...lack, revision: String(lack.revision), since }))),
      following: this.following || undefined,
      workersDiffer: hasRelapsed || undefined,
    };
    const target = goesOn ? last.target : (lacks.at(-1) ?? oldest).revision;
    this.lag = { target, indexes, since, seenAt: at, hasRelapsed, sync };
    return sync;
  }
}

function unchecked(obstacle: Obstacle): ConfigSync {
  return { status: "unchecked", obstacle };
}

function unknown(obstacle: Obstacle): ConfigSync {
  return { status: "unknown", obstacle };
}

function firstFew(paths: string[]): string[] | undefined {
  return paths.length > 0 ? paths.slice(0, MOST_NAMED) : undefined;
}

function lacksOf(all: (LackedChange & { since: number })[]): ConfigSync["lacks"] {
  const since = all.reduce((first, each) => Math.min(first, each.since), Infinity);
  const byPath = new Map(
    all.map(({ path, change, revision }) => [path, { path, change, revision }]),
  );
  const changes = [...byPath.values()].slice(0, MOST_NAMED);
  return { since: new Date(since).toISOString(), count: byPath.size, changes };
}
