import { hash } from "node:crypto";
import { startBackend } from "@/lab/backend";
import { checkedOverHttp, startBalancer } from "@/lab/balancer";
import { startFaultProxy, type FaultProxy } from "@/lab/fault-proxy";
import { createDatabase, sql, startPostgres, type LabPostgres } from "@/lab/postgres";
import type { RecordedEvent } from "@/lib/core/events";
import type { ReplicasPage } from "@/lib/protocol/replicas";
import type { Entry } from "@/server/replicas/entry";
import { unpack } from "@/server/store/packed";
import { takingTurns } from "@/server/util/steps";
import { Child } from "./child";
import { AGENTS_UPSTREAM, type LogRow } from "./history";
import { startServerProcess, type Deployment, type ServerProcess } from "./server-process";
import type { SiteContext } from "./sites/site";
import { waitFor } from "./wait-for";

const SITE = { name: "edge", token: "a-token-for-the-soak-and-nothing-else" };
const AGENTS_NODES = 8;
const STEADY_MS = 60_000;

export interface Member {
  name: string;
  server: ServerProcess;
  /** To PostgreSQL. */
  link: FaultProxy;
}

interface Agent {
  child: Child;
  start: () => Promise<unknown>;
}

export interface ReplicaSet extends Deployment {
  postgres: LabPostgres;
  /** The first is killed and stopped. The second never is, so that its heap shows any growth. */
  members: [Member, Member];
  agents: Agent[];
  /** Waits until both are fresh and agree on who leads, and gives that one. */
  leader(): Promise<Member>;
  /** What PostgreSQL holds, read past the product. */
  logRows(): Promise<LogRow[]>;
}

/** Two replicas on a real PostgreSQL and behind a balancer, and two agents that dial the balancer. */
export async function startReplicaSet(
  sources: object,
  context: SiteContext,
  onExit: (error: Error) => void,
): Promise<ReplicaSet> {
  const { teardown, signal } = context;
  const postgres = await teardown.keep(startPostgres());
  const database = await createDatabase(postgres.url);
  const config = { ...sources, sites: [SITE], upstreams: [await agentsUpstream(context)] };

  async function startMember(name: string): Promise<Member> {
    const link = await teardown.keep(startFaultProxy(postgres.port));
    const url = Object.assign(new URL(database), { port: link.port }).href;
    const server = await startServerProcess({ ...config, postgres: url }, context, onExit);
    return { name, link, server };
  }
  const members: [Member, Member] = [await startMember("first"), await startMember("second")];
  const { port } = await teardown.keep(
    startBalancer(members.map(({ server }) => checkedOverHttp(server.port))),
  );

  const agents = ["one", "two"].map((name) => {
    const child = new Child("agent-main", context, onExit);
    const settings = { server: `http://127.0.0.1:${port}`, site: SITE.name, token: SITE.token };
    return { child, start: () => child.start({ ...settings, name }) };
  });
  await Promise.all(agents.map(({ start }) => start()));

  let leading = members[0];
  async function isSteady(): Promise<boolean> {
    const views = await Promise.all(members.map(({ server }) => viewOf(server)));
    const leader = members.find((_, index) => views[index]?.leads);
    if (!leader || !views.every((view) => view?.isFresh && view.leader === views[0]?.leader))
      return false;
    leading = leader;
    return true;
  }
  async function leader(): Promise<Member> {
    if (await waitFor(isSteady, STEADY_MS, signal)) return leading;
    throw new Error(`the replicas had no leader that both follow after ${STEADY_MS / 1000} s`);
  }

  return {
    ...{ port, postgres, members, agents, leader },
    get: (...request) => leading.server.get(...request),
    state: async () => (await leader()).server.state(),
    watch: (id) => leading.server.watch(id),
    // From the follower, which has only the log to go by.
    objects: (watch) => members[leading === members[0] ? 1 : 0].server.objects(watch),
    events: () => members[1].server.events(),
    measure: () => members[1].server.measure(),
    killThread: async (name) => (await leader()).server.killThread(name),
    steadily: takingTurns(),
    logRows: () => readLog(database),
  };
}

async function viewOf(server: ServerProcess) {
  try {
    const { replicas } = await server.get<ReplicasPage>("replicas", {}, 3000);
    const { lastKnown, run } = await server.state();
    const leader = replicas.find(({ role }) => role === "leader");
    return {
      leader: leader?.id,
      leads: leader?.self,
      isFresh: !lastKnown && !run.recordingStopped,
    };
  } catch {
    return undefined;
  }
}

async function agentsUpstream({ teardown }: SiteContext) {
  const backends = await Promise.all(
    Array.from({ length: AGENTS_NODES }, () => teardown.keep(startBackend())),
  );
  const nodes = Object.fromEntries(backends.map(({ address }) => [address, 1]));
  const active = { timeout: 5, healthy: { interval: 1 }, unhealthy: { interval: 1 } };
  return { id: AGENTS_UPSTREAM, site: SITE.name, nodes, checks: { active } };
}

async function readLog(database: string): Promise<LogRow[]> {
  const rows = await sql<{ position: number; epoch: number; body: Buffer }>(
    database,
    "SELECT position::int, epoch::int, body FROM watchglass_log WHERE NOT is_brief ORDER BY 1",
  );
  return rows.map(({ body, ...row }) => {
    const { events = [] } = unpack(body) as Entry;
    const runs = events.flatMap((event) => (event.type === "run.started" ? [event.seq] : []));
    return { ...row, seqs: events.map(({ seq }) => seq), runs };
  });
}

export function digestOf(events: readonly RecordedEvent[]): string {
  return hash("sha256", JSON.stringify(events));
}
