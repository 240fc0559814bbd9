import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { EtcdOptions } from "./etcd";
import { etcdMember, type EtcdMember } from "./etcd-member";
import { freePort, onFreePorts } from "./free-port";
import { startPeerProxy, type PeerProxy } from "./peer-proxy";
import { scratchDir } from "@/server/util/folders";
import { Teardown } from "./teardown";

export interface LabEtcdCluster {
  members: EtcdMember[];
  /** Waits until a member that is not isolated leads, and gives it. */
  leader: () => Promise<EtcdMember>;
  /** Cuts a member off from its peers, in both directions. Its client port stays open. */
  isolate: (member: EtcdMember) => void;
  /** Holds back the log entries that are sent to a follower, and lets its heartbeats through. */
  starve: (member: EtcdMember) => void;
  /** Undoes `isolate` and `starve`. */
  heal: () => void;
  /** Has the leader hand over to another member that is running, and gives that one. */
  moveLeader: () => Promise<EtcdMember>;
  stop: () => Promise<void>;
}

interface Seat {
  member: EtcdMember;
  /** In hex, as peers send it. */
  id: string;
  proxy: PeerProxy;
}

export interface EtcdClusterOptions extends Omit<EtcdOptions, "tls"> {
  /** By default a, b and c. */
  names?: string[];
}

const electionLimitMs = 30_000;

/** A real etcd of several members on loopback. */
export function startEtcdCluster(options: EtcdClusterOptions = {}) {
  return onFreePorts(() =>
    Teardown.onFailure(async (teardown) => {
      const seats = await startMembers(options, teardown);
      return control(seats, teardown);
    }),
  );
}

async function startMembers(options: EtcdClusterOptions, teardown: Teardown): Promise<Seat[]> {
  const { names = ["a", "b", "c"], flags = [], quotaBytes } = options;
  const scratch = scratchDir("etcd-cluster");
  teardown.add(scratch.remove);
  const places = [];
  for (const name of names) {
    const peerPort = await freePort();
    const proxy = await startPeerProxy(peerPort);
    teardown.add(proxy.stop);
    places.push({ name, port: await freePort(), peerPort, metricsPort: await freePort(), proxy });
  }

  const token = randomUUID();
  const peerPorts = Object.fromEntries(places.map(({ name, proxy }) => [name, proxy.port]));
  return Promise.all(
    places.map(async ({ proxy, ...place }) => {
      const member = etcdMember({
        ...place,
        dataDir: join(scratch.path, place.name),
        peerPorts,
        quotaBytes,
        clusterToken: () => token,
        // With pre-vote, a member that comes back does not depose the leader.
        flags: ["--pre-vote", ...flags],
        signal: teardown.or(options.signal),
      });
      teardown.add(() => member.client.close());
      teardown.add(member.kill);
      await member.start();
      const { header } = await member.client.maintenance.status();
      return { member, proxy, id: BigInt(header.member_id).toString(16) };
    }),
  );
}

function control(seats: Seat[], teardown: Teardown): LabEtcdCluster {
  const members = seats.map((seat) => seat.member);
  const isolated = new Set<EtcdMember>();

  function partition() {
    const cutOff = seats.filter((seat) => isolated.has(seat.member)).map((seat) => seat.id);
    for (const { id, proxy } of seats) {
      proxy.block((sender) => cutOff.includes(id) || cutOff.includes(sender));
    }
  }

  const cluster: LabEtcdCluster = {
    members,
    async leader() {
      const deadline = performance.now() + electionLimitMs;
      while (performance.now() < deadline) {
        for (const member of members) {
          if (!isolated.has(member) && (await leads(member))) return member;
        }
        await sleep(50);
      }
      throw new Error(`The etcd cluster elected no leader in ${electionLimitMs / 1000} s`);
    },
    isolate(member) {
      isolated.add(member);
      partition();
    },
    starve(member) {
      const id = seats.find((seat) => seat.member === member)?.id;
      for (const { proxy } of seats) proxy.holdEntries(id);
    },
    async moveLeader() {
      const leader = await cluster.leader();
      const heir = seats.find(
        ({ member }) => member !== leader && member.phase() === "running" && !isolated.has(member),
      );
      if (!heir) throw new Error("No other etcd member can lead");
      await leader.client.maintenance.moveLeader({ targetID: BigInt(`0x${heir.id}`).toString() });
      return heir.member;
    },
    heal() {
      for (const { proxy } of seats) proxy.holdEntries(undefined);
      isolated.clear();
      partition();
    },
    stop: () => teardown.run(),
  };
  return cluster;
}

function leads({ client }: EtcdMember): Promise<boolean> {
  return client.maintenance.status({ deadline: Date.now() + 1000 }).then(
    ({ header, leader }) => header.member_id === leader,
    () => false,
  );
}
