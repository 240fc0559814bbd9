/** The Kubernetes objects of the demo's clusters. No controller runs, so they carry their status. */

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
  { name: "search", replicas: 3 },
  { name: "accounts", replicas: 2 },
];

export function nodeManifest(region: string, zone: string) {
  const labels = {
    "kubernetes.io/os": "linux",
    "topology.kubernetes.io/region": region,
    "topology.kubernetes.io/zone": region + zone,
  };
  return {
    metadata: { name: `worker-${region}${zone}`, labels },
    status: {
      capacity: { cpu: "8", memory: "32Gi", pods: "110" },
      conditions: [
        condition("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        condition("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        condition("Ready", "True", "KubeletReady"),
      ],
    },
  };
}

export function deploymentManifest({ name, replicas }: Workload, release: number) {
  const labels = { "app.kubernetes.io/name": name };
  const containers = [{ name, image: `registry.example.com/shop/${name}:2.${release}.0` }];
  return {
    metadata: { name, labels },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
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
