import { INDEXED_KINDS, type Indexes } from "./config-ledger";

/** The lines that are wanted are far shorter. */
const LONGEST_LINE = 4096;
/** The prefix is `apisix_` unless `plugin_attr.prometheus.metric_prefix` says otherwise. */
const WANTED =
  /^\w{0,64}?(etcd_modify_indexes|etcd_reachable|node_info)(\{.{0,4096}\})? +([\d.e+]{1,24})(?: \d+)?\r?$/gm;

export const VERSION = /^\d{1,3}\.\d{1,3}(\.\d{1,3})?$/;

/** All that is kept of a gateway's metrics. */
export interface Metrics {
  /** Empty for a standalone gateway, and where the prometheus plugin is off. */
  indexes: Indexes;
  reachesEtcd?: boolean;
  version?: string;
}

/** A busy gateway's metrics are many megabytes, so no more than a chunk of them is ever held. */
export async function readMetrics(chunks: AsyncIterable<string> | string[]): Promise<Metrics> {
  const indexes = new Map<string, bigint>();
  const metrics: Metrics = { indexes };
  function read(lines: string): void {
    for (const [, name, labels = "", text] of lines.matchAll(WANTED)) {
      const value = Number(text);
      if (name === "etcd_reachable") metrics.reachesEtcd = value !== 0;
      else if (name === "node_info") metrics.version = VERSION.exec(label("version", labels))?.[0];
      else if (INDEXED_KINDS.includes(label("key", labels)) && Number.isInteger(value)) {
        indexes.set(label("key", labels), BigInt(value));
      }
    }
  }

  let rest = "";
  for await (const chunk of chunks) {
    const text = rest + chunk;
    const end = text.lastIndexOf("\n") + 1;
    read(text.slice(0, end));
    rest = text.length - end > LONGEST_LINE ? "#" : text.slice(end);
  }
  read(rest);
  return metrics;
}

function label(name: string, labels: string): string {
  return new RegExp(`[{,]${name}="([^"]*)"`).exec(labels)?.[1] ?? "";
}
