import type { Logger } from "@/server/util/log";
import type { EtcdSnapshot, LabEtcd } from "../etcd";
import type { FaultProxy } from "../fault-proxy";
import { clusterTargets } from "./cluster-targets";
import { renewCertificate, type DemoGateway, type DemoNode } from "./gateway";
import { paymentChecks } from "./shop";
import { broken, switched, whole, type Target } from "./target";
import type { World } from "./world";

/** Longer than the timeout of any of the shop's checks. */
const SLOW_MS = 4000;

/** What can be broken by hand: only what the demo started. */
export function faultTargets(world: World, log: Logger, signal: AbortSignal): Target[] {
  const { gateway, eu, us } = world;
  return [
    ...gateway.nodes.map(nodeTarget),
    linkTarget("gateway", gateway.link),
    etcdTarget("gateway", gateway.etcd, gateway.firstSnapshot),
    ...configTargets(gateway),
    ...[eu, us].map(({ name, link }) => linkTarget(name, link)),
    ...clusterTargets(world, log, signal),
  ];
}

function configTargets({ store }: DemoGateway): Target[] {
  const about = { kind: "config", group: "gateway" } as const;
  const timeOutAfter = (seconds: number) => () =>
    store.patch("upstreams/payments", paymentChecks(seconds));
  return [
    switched(
      { ...about, id: "config-payments", name: "Timeout of Payments" },
      ["3 s", timeOutAfter(3)],
      [["mistype", "0.03 s", timeOutAfter(0.03)]],
    ),
    switched(
      { ...about, id: "config-certificate", name: "Certificate" },
      ["Ends in a year", () => renewCertificate(store, 365)],
      [["expire", "Ends in 2 days", () => renewCertificate(store, 2)]],
    ),
  ];
}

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
