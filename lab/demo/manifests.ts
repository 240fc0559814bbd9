/** The Kubernetes objects of the demo's clusters, and the statuses that no real program writes there. */

export interface Workload {
  name: string;
  replicas: number;
}

export const namespace = "shop";

export const workloads: Workload[] = [
  { name: "storefront", replicas: 4 },
  { name: "catalog", replicas: 3 },
  { name: "checkout", replicas: 3 },
  { name: "payments", replicas: 2 },
  { name: "accounts", replicas: 2 },
];

export function nodeManifest(region: string, zone: string) {
  const labels = {
    "kubernetes.io/os": "linux",
    "topology.kubernetes.io/region": region,
    "topology.kubernetes.io/zone": region + zone,
  };
  const capacity = { cpu: "8", memory: "32Gi", pods: "110" };
  return {
    metadata: { name: `worker-${region}${zone}`, labels },
    status: { capacity, allocatable: capacity, ...nodeStatus("ready").status },
  };
}

export function nodeStatus(is: "ready" | "dead" | "pressed") {
  const conditions = [
    is === "pressed"
      ? condition("MemoryPressure", "True", "KubeletHasInsufficientMemory")
      : condition("MemoryPressure", "False", "KubeletHasSufficientMemory"),
    condition("DiskPressure", "False", "KubeletHasNoDiskPressure"),
    is === "dead"
      ? condition("Ready", "Unknown", "NodeStatusUnknown")
      : condition("Ready", "True", "KubeletReady"),
  ];
  return { status: { conditions } };
}

/** A pod of the StatefulSet `search`. On the host's network, its address is that of a backend. */
export function searchPod(index: number, nodeName: string, containerPort: number) {
  const owner = { apiVersion: "apps/v1", kind: "StatefulSet", name: "search", uid: "search" };
  const image = "registry.example.com/shop/search:8.4.1";
  return {
    metadata: { name: `search-${index}`, ownerReferences: [{ ...owner, controller: true }] },
    spec: {
      nodeName,
      hostNetwork: true,
      containers: [{ name: "app", image, ports: [{ containerPort }] }],
    },
  };
}

export function podStatus(is: "running" | "crashing", podIP?: string) {
  const ready = is === "running";
  const crashing = {
    ...{ name: "app", image: "app", imageID: "", ready, restartCount: 6 },
    state: { waiting: { reason: "CrashLoopBackOff" } },
    lastState: { terminated: { reason: "OOMKilled", exitCode: 137 } },
  };
  const conditions = [
    { type: "PodScheduled", status: "True" },
    { type: "Ready", status: ready ? "True" : "False" },
  ];
  return {
    status: { phase: "Running", podIP, conditions, containerStatuses: ready ? null : [crashing] },
  };
}

/** It must be asked about each new pod of the shop, and nothing listens on its port. */
export function deadWebhook(url: string) {
  const rule = {
    apiGroups: [""],
    apiVersions: ["v1"],
    operations: ["CREATE"],
    resources: ["pods"],
  };
  const webhook = { name: "policy.example.com", clientConfig: { url }, rules: [rule] };
  return {
    metadata: { name: "policy" },
    webhooks: [{ ...webhook, sideEffects: "None", admissionReviewVersions: ["v1"] }],
  };
}

export function deploymentManifest({ name, replicas }: Workload, release: number) {
  const labels = { "app.kubernetes.io/name": name };
  const containers = [{ name, image: `registry.example.com/shop/${name}:2.${release}.0` }];
  return {
    metadata: { name, labels },
    spec: {
      replicas,
      revisionHistoryLimit: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, terminationGracePeriodSeconds: 0 } },
    },
  };
}

/** A rolling update with one surge replica, when `updated` replicas run the new release. */
export function deploymentStatus({ replicas }: Workload, generation: number, updated: number) {
  const done = updated === replicas;
  return {
    status: {
      observedGeneration: generation,
      replicas: done ? replicas : replicas + 1,
      updatedReplicas: updated,
      readyReplicas: replicas,
      availableReplicas: replicas,
      conditions: [
        condition("Available", "True", "MinimumReplicasAvailable"),
        condition("Progressing", "True", done ? "NewReplicaSetAvailable" : "ReplicaSetUpdated"),
      ],
    },
  };
}

function condition(type: string, status: string, reason: string) {
  return { type, status, reason };
}
