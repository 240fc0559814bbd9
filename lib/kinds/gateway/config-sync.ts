import { z } from "zod";
import type { State } from "@/lib/core/state";
import { removed, unsure, well, type AlertRule } from "@/lib/model/alert-rule";
import { problemId, type Fault, type Reading, type Unchecked } from "@/lib/model/assessment";
import { count, time } from "@/lib/model/fields";
import { allFindings } from "@/lib/model/place";
import { formatMoment, formatSome, plural } from "@/lib/util/format";
import type { Gateway } from "./gateway";

const lackedChange = z.strictObject({
  /** As in `routes/7`. */
  path: z.string(),
  change: z.enum(["added", "modified", "deleted"]),
  revision: z.string().optional(),
});
export type LackedChange = z.infer<typeof lackedChange>;

/** Why revisions cannot be compared. The first three are how it is set up, and the rest are trouble. */
const obstacle = z.enum([
  "no_metrics_url",
  "standalone",
  "no_indexes",
  "scrape_failed",
  "watch_not_live",
  "other_history",
  "unknown_object",
]);
export type Obstacle = z.infer<typeof obstacle>;

/** How a gateway's config stands against its source's. */
export const configSync = z.strictObject({
  /** `behind` turns `stale` once it has lasted for `staleAfter`. */
  status: z.enum(["current", "behind", "stale", "unknown", "unchecked"]),
  obstacle: obstacle.optional(),
  error: z.string().optional(),
  /** The newest revision among the objects that it holds, and among those that it should. */
  revision: z.string().optional(),
  etcdRevision: z.string().optional(),
  /** `changes` are the oldest few of `count`. */
  lacks: z.strictObject({ since: time, count, changes: z.array(lackedChange) }).optional(),
  /** Changes that it lacks although it took later ones, so that it has probably rejected them. */
  passedOver: z.array(z.string()).optional(),
  /** Changes that its metrics cannot show, and that no later change has vouched for. */
  unconfirmed: z.array(z.string()).optional(),
  /** It has been seen to take changes, and has not been stale since. */
  following: z.boolean().optional(),
  /** Why a gateway that is in sync could look the same. */
  doubtful: z.enum(["report", "plugins"]).optional(),
  workersDiffer: z.boolean().optional(),
  /** Its own `apisix_etcd_reachable`. */
  reachesEtcd: z.boolean().optional(),
});
export type ConfigSync = z.infer<typeof configSync>;

const readings: Record<ConfigSync["status"], Reading> = {
  current: { tone: "ok", label: "In sync" },
  behind: { tone: "busy", label: "Catching up" },
  stale: { tone: "bad", label: "Stale config" },
  unknown: { tone: "unknown", label: "Config unknown" },
  unchecked: { tone: "off", label: "Not compared" },
};

const obstacles: Record<Obstacle, string> = {
  no_metrics_url: "its metrics are not read, so only its health checkers can betray an old config",
  standalone:
    "a standalone gateway has no etcd metrics, so only its health checkers can betray an old config",
  no_indexes: "its metrics give no etcd revisions",
  scrape_failed: "its metrics cannot be read",
  watch_not_live: "our own watch is not live, so there is nothing to compare it with",
  other_history:
    "it holds a revision newer than any key in etcd, as after a restore or a missed deletion",
  unknown_object: "it holds an object that is not in etcd, so it may have missed a deletion",
};

const fixes: Partial<Record<Obstacle, string>> = {
  no_metrics_url: "Write the gateway as { control: URL, metrics: URL }.",
  standalone: "Check in your deployment that each gateway has the same file.",
  no_indexes: "Turn on APISIX's prometheus plugin, and check the gateway's metrics URL.",
};

const doubts: Record<NonNullable<ConfigSync["doubtful"]>, string> = {
  report: "Only its health report shows this, and that is also old if no request has come",
  plugins: "It reaches etcd, and may only have rejected a plugin's new settings: see its error log",
};

export function describeChange({ path, change }: LackedChange): string {
  return `${path} (${change})`;
}

interface SyncReading {
  reading: Reading;
  reason: string;
  /** What `reason` says of a stale config beside its changes and revisions. */
  notes?: string[];
  /** Set where it is a problem. */
  fault?: Trouble;
}

/** The one judgement of a gateway's config. */
export function readSync(sync: ConfigSync): SyncReading {
  const { status, obstacle, error, lacks, reachesEtcd } = sync;
  if (lacks && status === "stale") {
    const reading: Reading = sync.doubtful
      ? { tone: "warn", label: "Maybe stale" }
      : readings.stale;
    return {
      reading,
      reason: whatItLacks(sync, lacks),
      notes: notesOn(sync),
      fault: "stale_config",
    };
  }
  if (reachesEtcd === false) {
    const reason = "it cannot reach etcd, so it will miss the next change";
    return {
      reading: { tone: "warn", label: "Cut off from etcd" },
      reason: lacks ? whatItLacks(sync, lacks) : reason,
      fault: "etcd_unreachable",
    };
  }
  const reading = readings[status];
  if (lacks) return { reading, reason: whatItLacks(sync, lacks) };
  if (status === "current") {
    const shown = sync.unconfirmed ? ", as far as its metrics can show" : "";
    return { reading, reason: `it holds etcd's newest changes${shown}` };
  }
  const why = obstacle ? obstacles[obstacle] : "its metrics have not answered yet";
  const reason = error === undefined ? why : `${why}: ${error}`;
  return { reading, reason, fault: status === "unknown" ? "config_unknown" : undefined };
}

function whatItLacks(sync: ConfigSync, lacks: NonNullable<ConfigSync["lacks"]>): string {
  const { revision, etcdRevision } = sync;
  const since = formatMoment(Date.parse(lacks.since), "utc");
  const named = formatSome(lacks.changes.map(describeChange), lacks.count);
  return [
    `it lacks ${plural(lacks.count, "change")}, since ${since}${lacks.changes.length > 0 ? `: ${named}` : ""}`,
    ...(revision === etcdRevision
      ? []
      : [`It is at revision ${revision}, and etcd at ${etcdRevision}`]),
    ...notesOn(sync),
  ].join(". ");
}

function notesOn({ reachesEtcd, workersDiffer, doubtful }: ConfigSync): string[] {
  return [
    reachesEtcd === false && "It cannot reach etcd",
    workersDiffer && "Only some of its workers are behind",
    doubtful && doubts[doubtful],
  ].filter((note) => typeof note === "string");
}

const troubles = {
  stale_config: ["serves a stale config", "serve a stale config"],
  etcd_unreachable: ["cannot reach etcd", "cannot reach etcd"],
  config_unknown: ["has a config of unknown age", "have configs of unknown age"],
};
type Trouble = keyof typeof troubles;

export function syncFault({ id, source, config }: Gateway, name: string): Fault | undefined {
  if (!config) return undefined;
  const { reading, reason, fault } = readSync(config);
  if (!fault) return undefined;
  const [one, several] = troubles[fault];
  const causes = config.obstacle === "watch_not_live" ? ["down", "syncing", "stale"] : [];
  return {
    kind: `gateway_${fault}`,
    subject: id,
    title: `gateway ${name} ${config.doubtful ? "may serve a stale config" : one}`,
    several: `gateways ${several}`,
    reading,
    reason,
    since: config.lacks?.since ?? config.since,
    pages: !config.doubtful,
    dependsOn: causes.map((cause) => problemId(`watch_${cause}`, source)),
  };
}

export function syncUnchecked({ config }: Gateway, name: string): Unchecked[] {
  const { obstacle, error, passedOver = [], unconfirmed } = config ?? {};
  const fix = obstacle && fixes[obstacle];
  if (obstacle && fix !== undefined) {
    const why = `Whether it is current is not known: ${obstacles[obstacle]}${error ? ` (${error})` : ""}.`;
    return [{ what: `the config of gateway ${name}`, why, fix }];
  }
  const rejected = passedOver.map((path) => ({
    what: `${path} on gateway ${name}`,
    why: "The gateway took later changes and not this one, so it has probably rejected the value.",
    fix: "Look for the key in the gateway's error log, and write a valid value.",
  }));
  if (!unconfirmed) return rejected;
  return [
    ...rejected,
    {
      what: `the latest change to ${formatSome(unconfirmed)} on gateway ${name}`,
      why: "A gateway's metrics show no deletion of an older key, and no write of a plugin config, a consumer group, plugin metadata or a secret.",
      fix: "The next write of a route or an upstream shows whether its watch goes on.",
    },
  ];
}

export const staleConfigAlert: AlertRule = {
  kind: "gateway_stale_config",
  label: "Stale gateway config",
  severity: "critical",
  ending(id, state) {
    const gateway = state.gateways.get(id);
    if (!gateway) return isStarting(id, state) ? unsure("it has not been asked yet") : removed();
    const { status, following, obstacle } = gateway.config ?? {};
    if (status === "current" || (status === "behind" && following)) return well;
    if (status === "unchecked" && obstacle === "no_indexes") return unsure(obstacles.no_indexes);
    // Its report was all that showed it, and no longer does.
    if (status === "unchecked" && following) return well;
    return unsure("it is not known to have caught up");
  },
  place: () => allFindings,
};

/** Gateways leave the state with a restart or a reload, and are back before their watch is live. */
function isStarting(id: string, { watches }: State): boolean {
  return [...watches.values()].some(
    (watch) => id.startsWith(`${watch.id}@`) && (watch.status !== "live" || watch.lastKnown),
  );
}
