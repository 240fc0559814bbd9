import { randomUUID } from "node:crypto";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { scratchDir } from "@/server/util/folders";
import { createEtcdTls, etcdMember, type EtcdMember, type EtcdTls } from "./etcd-member";
import { freePort, onFreePorts } from "./free-port";
import { Teardown } from "./teardown";

export interface EtcdOptions {
  /** Serves TLS and demands a client certificate. */
  tls?: boolean;
  /** A few MiB is quick to fill. The default is etcd's own, 2 GiB. */
  quotaBytes?: number;
  flags?: string[];
  /** Gives up on a start that is under way. */
  signal?: AbortSignal;
}

export interface EtcdSnapshot {
  dir: string;
  /** The revision just before the copy was made. */
  revision: string;
  remove: () => Promise<void>;
}

export interface LabEtcd extends EtcdMember {
  tls: EtcdTls | undefined;
  /** Copies the data, without closing any connection. The copy lasts until `stop`. */
  snapshot: () => Promise<EtcdSnapshot>;
  /** Restarts on a copy: the revision goes back and the cluster id stays. */
  restore: (snapshot: EtcdSnapshot) => Promise<void>;
  /** Restarts empty, with another cluster id, on the same port. */
  replace: () => Promise<void>;
  stop: () => Promise<void>;
}

// A lone member has nobody to lose an election to, and starts sooner with a short timeout.
const quickElection = ["--heartbeat-interval=50", "--election-timeout=250"];

/** A real single-member etcd on loopback. */
export function startEtcd(options: EtcdOptions = {}): Promise<LabEtcd> {
  return onFreePorts(() => Teardown.onFailure((teardown) => launch(options, teardown)));
}

async function launch(options: EtcdOptions, teardown: Teardown): Promise<LabEtcd> {
  const { path: dir, remove } = scratchDir("etcd");
  teardown.add(remove);
  const dataDir = join(dir, "data");
  const tls = options.tls ? await createEtcdTls(dir) : undefined;
  const peerPort = await freePort();
  const member = etcdMember({
    name: "lab",
    dataDir,
    port: await freePort(),
    peerPort,
    metricsPort: await freePort(),
    quotaBytes: options.quotaBytes,
    peerPorts: { lab: peerPort },
    clusterToken: randomUUID,
    tls,
    flags: [...quickElection, ...(options.flags ?? [])],
    signal: teardown.or(options.signal),
  });
  teardown.add(() => member.client.close());
  teardown.add(member.kill);
  await member.start();

  async function restartOn(snapshot?: EtcdSnapshot) {
    await member.kill();
    await rm(dataDir, { recursive: true, force: true });
    if (snapshot) await copyData(snapshot.dir, dataDir);
    await member.start();
  }

  return {
    ...member,
    tls,
    async snapshot() {
      const copy = await mkdtemp(join(dir, "snapshot-"));
      const revision = member.isFrozen() ? "unknown" : await member.revision();
      // The files of a frozen etcd are as a crash would leave them, which it recovers from.
      const wasFrozen = member.isFrozen();
      member.freeze();
      try {
        await copyData(dataDir, copy);
      } finally {
        if (!wasFrozen) member.thaw();
      }
      return { dir: copy, revision, remove: () => rm(copy, { recursive: true }) };
    },
    restore: restartOn,
    replace: () => restartOn(),
    stop: () => teardown.run(),
  };
}

function copyData(from: string, to: string): Promise<void> {
  // The .tmp file is 64 MB of zeroes, set aside for the next log segment.
  return cp(from, to, { recursive: true, filter: (path) => !path.endsWith(".tmp") });
}
