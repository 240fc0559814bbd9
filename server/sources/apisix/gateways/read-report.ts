import { isIP, isIPv6, SocketAddress } from "node:net";
import { z } from "zod";
import { verdictStatus, type Verdict } from "@/lib/kinds/gateway/gateway";
import { count } from "@/lib/model/fields";
import { list, tolerant } from "@/server/config/upstream-schema";

/** A node as a gateway reports it. */
export interface Target extends Verdict {
  ip: string;
  port: number;
  /** Names that it was reported with, of which one may be the node's domain. */
  names: string[];
}

export interface Report {
  /** Up to APISIX 3.2 an answer is one worker's, and its ports are the nodes' and not the probe's. */
  scope: "worker" | "instance" | undefined;
  /**
   * By path, as in `upstreams/1`. An upstream with no running checker is absent, and one whose
   * entry cannot be read has no targets.
   */
  targets: Map<string, Target[]>;
  /** The paths that have an entry with no nodes in it. */
  bare?: Set<string>;
  /** Every path that has an entry. From 3.3 that is all with checks in the gateway's own config. */
  listed: string[];
}

const port = z.int().min(1).max(65_535);
const ip = z.string().transform(canonicalIp);
/** Lua writes `false` for a value that is not set. */
const name = z.string().optional().catch(undefined);

const oldNode = z.object({ host: ip, port, domain: name });
const oldEntry = z.object({
  nodes: list(oldNode).nullish(),
  healthy_nodes: list(oldNode).nullish(),
});

const counter = count.optional();
const newNode = z.object({
  ip,
  port,
  hostname: name,
  hostheader: name,
  // The gateway leaves it out when its shared memory has lost it.
  status: verdictStatus
    .extract(["healthy", "mostly_healthy", "mostly_unhealthy", "unhealthy"])
    .optional()
    .catch(undefined),
  counter: tolerant({
    success: counter,
    http_failure: counter,
    tcp_failure: counter,
    timeout_failure: counter,
  }).nullish(),
  purge_time: z.unknown().optional(),
});
const newEntry = z.object({ nodes: list(newNode).nullish() });

const OLD_MARK = "upstream#";
const namedEntry = z.looseObject({ name: z.string() });
const reportSchema = list(z.unknown());

/** Reads either shape of `/v1/healthcheck`, for the store under `prefix`. */
export function readReport(json: unknown, prefix: string): Report {
  const { data: listed } = reportSchema.safeParse(json);
  const entries = listed?.flatMap((entry) => namedEntry.safeParse(entry).data ?? []).map(readEntry);
  if (!entries || (entries.length === 0 && listed?.length !== 0)) {
    throw new Error("the answer is not what APISIX's Control API sends");
  }

  const ours = entries
    .map((entry) => ({ ...entry, path: entry.key.split("/").slice(-2).join("/") }))
    // Behind an etcd proxy with a namespace, the gateway sees only the end of a key. A standalone
    // gateway has no prefix at all.
    .filter(({ key, path }) => `/${prefix}${path}`.endsWith(key));
  if (entries.length > 0 && ours.length === 0) {
    const isFile = prefix.length <= 1;
    throw new Error(isFile ? "it is not standalone" : `it serves another prefix than ${prefix}`);
  }
  const running = ours.filter(({ targets }) => targets?.length !== 0);
  return {
    scope: entries[0]?.scope,
    targets: new Map(running.map(({ path, targets = [] }) => [path, targets])),
    bare: new Set(ours.filter(({ targets }) => targets?.length === 0).map(({ path }) => path)),
    listed: ours.map(({ path }) => path),
  };
}

/** One spelling for each IPv6 address, without brackets. Anything else stays as it is. */
export function canonicalIp(host: string): string {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  return isIPv6(address) ? new SocketAddress({ address, family: "ipv6" }).address : host;
}

/** `targets` is undefined where they cannot be read, which says nothing of any other entry. */
function readEntry(entry: z.infer<typeof namedEntry>) {
  if (entry.name.startsWith(OLD_MARK)) {
    const { data } = oldEntry.safeParse(entry);
    const key = entry.name.slice(OLD_MARK.length);
    return { scope: "worker" as const, key, targets: data && readOld(data) };
  }
  const { data } = newEntry.safeParse(entry);
  return { scope: "instance" as const, key: entry.name, targets: data && readNew(data) };
}

function readOld({ nodes, healthy_nodes }: z.infer<typeof oldEntry>): Target[] {
  const healthy = new Set(healthy_nodes?.map(({ host, port }) => `${host} ${port}`));
  return (nodes ?? []).map(({ host, port, domain }): Target => ({
    ip: host,
    port,
    names: domains(domain),
    status: healthy.has(`${host} ${port}`) ? "healthy" : "unhealthy",
  }));
}

function readNew({ nodes }: z.infer<typeof newEntry>): Target[] {
  return (nodes ?? []).flatMap((node): Target[] => {
    const { ip, port, status, counter } = node;
    // A node that waits to be purged is no longer checked, so its status is an old one.
    if (status === undefined || node.purge_time) return [];
    const counters =
      counter?.success === undefined
        ? undefined
        : {
            success: counter.success,
            http: counter.http_failure ?? 0,
            tcp: counter.tcp_failure ?? 0,
            timeout: counter.timeout_failure ?? 0,
          };
    return [{ ip, port, names: domains(node.hostheader, node.hostname), status, counters }];
  });
}

function domains(...names: (string | undefined)[]): string[] {
  return names.flatMap((name) => (name === undefined || isIP(name) ? [] : name.toLowerCase()));
}
