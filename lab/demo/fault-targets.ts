import type { FaultAction, FaultTarget } from "@/lib/protocol/lab";
import type { LabApiServer } from "../api-server";
import type { EtcdSnapshot, LabEtcd } from "../etcd";
import type { FaultProxy } from "../fault-proxy";
import type { DemoNode } from "./gateway";
import type { World } from "./world";

/** Longer than the timeout of any of the shop's checks. */
const SLOW_MS = 4000;

export interface Target extends Pick<FaultTarget, "id" | "kind" | "group" | "name"> {
  condition: () => FaultTarget["condition"];
  /** Each resolves once the fault has been made, and not when Watchglass has seen it. */
  actions: Partial<Record<FaultAction, { isPossible: () => boolean; run: () => unknown }>>;
  heal: () => unknown;
}

/** What can be broken by hand: only what the demo started. */
export function faultTargets({ gateway, eu, us }: World): Target[] {
  return [
    ...gateway.nodes.map(nodeTarget),
    linkTarget("gateway", gateway.link),
    etcdTarget("gateway", gateway.etcd, gateway.firstSnapshot),
    ...[eu, us].flatMap(({ name, link, replicas }) => [
      linkTarget(name, link),
      ...replicas.map((replica, index) => apiServerTarget(name, index + 1, replica)),
    ]),
  ];
}

const whole = (label: string) => ({ label, isBroken: false });
const broken = (label: string) => ({ label, isBroken: true });

function nodeTarget(node: DemoNode): Target {
  const { backend } = node;
  const isWell = () => backend.isListening && !node.isSlowed;
  function slow() {
    node.isSlowed = true;
    backend.delayMs = SLOW_MS;
  }
  function revive() {
    node.isSlowed = false;
    backend.delayMs = node.usualDelayMs;
    return backend.revive();
  }
  return {
    id: `node-${backend.port}`,
    kind: "node",
    group: node.pool,
    name: backend.address,
    condition: () =>
      isWell() ? whole("Running") : broken(backend.isListening ? "Slowed" : "Killed"),
    actions: {
      kill: { isPossible: () => backend.isListening, run: backend.kill },
      slow: { isPossible: isWell, run: slow },
      revive: { isPossible: () => !isWell(), run: revive },
    },
    heal: revive,
  };
}

function linkTarget(source: string, link: FaultProxy): Target {
  const conditions = { pass: whole("Whole"), cut: broken("Cut"), silent: broken("Silenced") };
  return {
    id: `link-${source}`,
    kind: "link",
    group: source,
    name: "Link from Watchglass",
    condition: () => conditions[link.mode],
    actions: {
      cut: { isPossible: () => link.mode !== "cut", run: link.cut },
      silence: { isPossible: () => link.mode !== "silent", run: link.silence },
      heal: { isPossible: () => link.mode !== "pass", run: link.heal },
    },
    heal: link.heal,
  };
}

function etcdTarget(source: string, etcd: LabEtcd, first: EtcdSnapshot): Target {
  let snapshot = first;
  const isPossible = () => etcd.phase() === "running";
  async function takeSnapshot() {
    const before = snapshot;
    snapshot = await etcd.snapshot();
    await before.remove();
  }
  return {
    id: `etcd-${source}`,
    kind: "etcd",
    group: source,
    name: "etcd",
    condition: () =>
      isPossible() ? whole(`Snapshot at revision ${snapshot.revision}`) : broken("Restarting"),
    actions: {
      compact: { isPossible, run: () => compactIfWritten(etcd) },
      snapshot: { isPossible, run: takeSnapshot },
      restore: { isPossible, run: () => etcd.restore(snapshot) },
    },
    heal: etcd.start,
  };
}

/** etcd refuses to compact at the same revision twice, and then there is nothing left to do. */
async function compactIfWritten(etcd: LabEtcd) {
  await etcd.compact().catch((error: unknown) => {
    if (!String(error).includes("has been compacted")) throw error;
  });
}

function apiServerTarget(cluster: string, number: number, api: LabApiServer): Target {
  const conditions = {
    running: whole("Running"),
    starting: broken("Starting"),
    draining: broken("Draining"),
    stopped: broken("Stopped"),
  };
  const is = (phase: keyof typeof conditions) => api.phase() === phase;
  return {
    id: `api-server-${cluster}-${number}`,
    kind: "api-server",
    group: cluster,
    name: `API server ${number}`,
    condition: () => conditions[api.phase()],
    actions: {
      drain: { isPossible: () => is("running"), run: () => void api.drain() },
      stop: { isPossible: () => is("running") || is("draining"), run: api.kill },
      start: { isPossible: () => is("stopped"), run: api.start },
    },
    async heal() {
      if (is("draining")) await api.kill();
      await api.start();
    },
  };
}

export function describeTarget({ condition, actions, heal, ...target }: Target): FaultTarget {
  return {
    ...target,
    condition: condition(),
    actions: Object.entries(actions).map(([action, { isPossible }]) => ({
      action: action as FaultAction,
      isPossible: isPossible(),
    })),
  };
}
