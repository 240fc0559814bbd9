import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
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
  heal: () => void;
  stop: () => Promise<void>;
}

interface Seat {
  member: EtcdMember;
  /** In hex, as peers send it. */
  id: string;
  proxy: PeerProxy;
}

const names = ["a", "b", "c"];
const electionLimitMs = 30_000;

/** A real three-member etcd on loopback. */
export function startEtcdCluster({ flags = [] }: { flags?: string[] } = {}) {
  return onFreePorts(() =>
    Teardown.onFailure(async (teardown) => {
      const seats = await startMembers(flags, teardown);
      return control(seats, teardown);
    }),
  );
}

async function startMembers(flags: string[], teardown: Teardown): Promise<Seat[]> {
  const scratch = scratchDir("etcd-cluster");
  teardown.add(scratch.remove);
  const places = [];
  for (const name of names) {
    const peerPort = await freePort();
    const proxy = await startPeerProxy(peerPort);
    teardown.add(proxy.stop);
    places.push({ name, port: await freePort(), peerPort, proxy });
  }

  const token = randomUUID();
  const peerPorts = Object.fromEntries(places.map(({ name, proxy }) => [name, proxy.port]));
  return Promise.all(
    places.map(async ({ proxy, ...place }) => {
      const member = etcdMember({
        ...place,
        dataDir: join(scratch.path, place.name),
        peerPorts,
        clusterToken: () => token,
        // With pre-vote, a member that comes back does not depose the leader.
        flags: ["--pre-vote", ...flags],
        signal: teardown.signal,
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

  return {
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
    heal() {
      isolated.clear();
      partition();
    },
    stop: () => teardown.run(),
  };
}

function leads({ client }: EtcdMember): Promise<boolean> {
  return client.maintenance.status({ deadline: Date.now() + 1000 }).then(
    ({ header, leader }) => header.member_id === leader,
    () => false,
  );
}
