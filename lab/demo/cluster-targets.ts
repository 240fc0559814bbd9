import type { Logger } from "@/server/util/log";
import { takingTurns } from "@/server/util/steps";
import type { LabApiServer } from "../api-server";
import type { LabEtcdCluster } from "../etcd-cluster";
import type { EtcdMember } from "../etcd-member";
import { disarmAlarms, fillEtcd, raiseAlarm, reclaimEtcd } from "../etcd-space";
import { freePort, loopback } from "../free-port";
import type { ProcessControls } from "../process";
import type { DemoController } from "./kubelets";
import type { KubeCall } from "../kube-call";
import { deadWebhook, namespace, nodeStatus, podStatus } from "./manifests";
import { broken, switched, whole, type Target } from "./target";
import { euEtcd, type World } from "./world";

/** Past the warning, and short of the alarm. */
export const NEARLY_FULL = 0.85 * euEtcd.quotaBytes;

type Later = (work: () => Promise<unknown>) => void;

/** The parts of the clusters, from etcd to a pod. */
export function clusterTargets(world: World, log: Logger, signal: AbortSignal): Target[] {
  const { eu, us } = world;
  const failed = (err: unknown) => signal.aborted || log.error({ err }, "Lab: a fault failed");
  // What waits for another part to be mended must not keep the lab from mending it.
  const aside: Later = (work) => void work().catch(failed);
  const inTurn = takingTurns();
  return [
    spaceTarget(eu),
    ...eu.etcd.members.map((member) => memberTarget(eu, member, aside)),
    ...[eu, us].flatMap(({ name, replicas }) =>
      replicas.map((replica, index) => apiServerTarget(name, index + 1, replica)),
    ),
    ...eu.controllers.map((controller) => controllerTarget(eu.name, controller)),
    ...objectTargets(world, (write) => aside(() => inTurn(write))),
  ];
}

const phases = {
  running: whole("Running"),
  starting: broken("Starting"),
  draining: broken("Draining"),
  stopped: broken("Stopped"),
};

const isUp = ({ phase }: ProcessControls) => phase() === "running";

function spaceTarget({ name: group, etcd }: World["eu"]): Target {
  async function reclaim() {
    await startAll(etcd);
    // A corrupt etcd refuses all else.
    await disarmAlarms(await etcd.leader());
    await reclaimEtcd(etcd.members);
  }
  return switched(
    { id: `etcd-${group}`, kind: "etcd", group, name: "etcd" },
    ["Has room", reclaim],
    [
      ["grow", "Nearly full", async () => fillEtcd(await etcd.leader(), NEARLY_FULL)],
      ["fill", "Full", async () => fillEtcd(await etcd.leader())],
      ["corrupt", "Marked corrupt", async () => raiseAlarm(await etcd.leader(), "Corrupt")],
    ],
  );
}

function startAll({ members, heal }: LabEtcdCluster) {
  heal();
  return Promise.all(members.map(({ start }) => start()));
}

function memberTarget(
  { name: group, etcd }: World["eu"],
  member: EtcdMember,
  aside: Later,
): Target {
  let isStarved = false;
  async function starve() {
    // Only a follower can fall behind.
    if ((await etcd.leader()) === member) await etcd.moveLeader();
    etcd.starve(member);
    isStarved = true;
  }
  function mend() {
    if (isStarved) etcd.heal();
    isStarved = false;
    return member.start();
  }
  const isWell = () => isUp(member) && !isStarved;
  return {
    id: `etcd-${group}-${member.name}`,
    kind: "etcd",
    group,
    name: member.name,
    condition: () => (isStarved && isUp(member) ? broken("Held back") : phases[member.phase()]),
    actions: {
      drain: { isPossible: () => isUp(member), run: member.terminate },
      slow: { isPossible: () => isWell() && etcd.members.every(isUp), run: starve },
      stop: { isPossible: () => isUp(member), run: member.kill },
      heal: { isPossible: () => isStarved || member.phase() === "stopped", run: () => aside(mend) },
    },
    heal: mend,
  };
}

function apiServerTarget(cluster: string, number: number, api: LabApiServer): Target {
  const is = (phase: keyof typeof phases) => api.phase() === phase;
  return {
    id: `api-server-${cluster}-${number}`,
    kind: "api-server",
    group: cluster,
    name: `API server ${number}`,
    condition: () => phases[api.phase()],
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

function controllerTarget(group: string, controller: DemoController): Target {
  const { name, process } = controller;
  const stopBy = (stop: () => Promise<void>) => () => {
    controller.isWanted = false;
    return stop();
  };
  return switched(
    { id: `controller-${group}-${name}`, kind: "controller", group, name },
    ["Running", () => (controller.isWanted = true)],
    [
      ["drain", "Shut down", stopBy(process.terminate)],
      ["stop", "Stopped", stopBy(process.kill)],
    ],
  );
}

function objectTargets({ eu, search: { host, pods } }: World, later: Later): Target[] {
  const about = (id: string, name: string) => ({
    id,
    name,
    kind: "object" as const,
    group: eu.name,
  });
  const write = (call: KubeCall) => later(() => eu.write(call));
  const setNode = (is: Parameters<typeof nodeStatus>[0]) => {
    write(({ core }) => core.patchNodeStatus(host, nodeStatus(is)));
    return Promise.all(
      pods.map(({ node: { backend } }) => (is === "dead" ? backend.kill() : backend.revive())),
    );
  };
  const node = switched(
    about("cluster-node", host),
    ["Ready", () => setNode("ready")],
    [
      ["kill", "Killed, with Search", () => setNode("dead")],
      ["squeeze", "Short of memory", () => setNode("pressed")],
    ],
  );

  const crashing = pods.slice(0, 1).map(({ name, node: { backend } }) => {
    const set = (is: Parameters<typeof podStatus>[0]) => {
      write(({ core }) => core.patchNamespacedPodStatus(name, namespace, podStatus(is, loopback)));
      return is === "crashing" ? backend.kill() : backend.revive();
    };
    return switched(
      about("pod", `Pod ${name}`),
      ["Running", () => set("running")],
      [["crash", "Crash-looping", () => set("crashing")]],
    );
  });

  // It shows at the next rollout, when the controller manager fails to make a pod.
  const add = async () => {
    const dead = deadWebhook(`https://${loopback}:${await freePort()}`);
    write(({ admission }) => admission.createValidatingWebhookConfiguration(dead));
  };
  const webhook = switched(
    about("webhook", "Admission webhook"),
    [
      "None",
      () => write(({ admission }) => admission.deleteValidatingWebhookConfiguration("policy")),
    ],
    [["add", "Added, and dead", add]],
  );
  return [node, ...crashing, ...(eu.controllers.length > 0 ? [webhook] : [])];
}
