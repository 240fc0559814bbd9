import { hash } from "node:crypto";
import type { Pair } from "./start-store";

const PODS_OF_A_WORKLOAD = 10;
const WORKLOADS_OF_A_NAMESPACE = 20;
const PODS_OF_A_NODE = 30;
const CONTAINERS = ["app", "proxy"];
const CONDITIONS = [
  "PodReadyToStartContainers",
  "Initialized",
  "Ready",
  "ContainersReady",
  "PodScheduled",
];

const hex = (seed: string, length: number) => hash("sha256", seed).slice(0, length);
const uidOf = (seed: string) => hex(seed, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const timeAt = (seconds: number) =>
  new Date(Date.UTC(2025, 0, 1, 0, 0, seconds)).toISOString().replace(".000", "");

/**
 * A Deployment's pod as an API server stores it, since making thousands through one takes many
 * minutes. Names, ids, addresses and times differ as real ones do, so it compresses no better.
 */
export function storedPod(index: number, restarts = 0): Pair {
  const workload = Math.floor(index / PODS_OF_A_WORKLOAD);
  const app = `service-${workload}`;
  const namespace = `team-${Math.floor(workload / WORKLOADS_OF_A_NAMESPACE)}`;
  const template = hex(app, 10);
  const owner = `${app}-${template}`;
  const name = `${owner}-${hex(`pod ${index}`, 4)}${index % PODS_OF_A_WORKLOAD}`;
  const labels = { app, "pod-template-hash": template, team: namespace, version: hex(owner, 7) };
  const own = {
    generateName: `${owner}-`,
    labels,
    annotations: { "checksum/config": hex(`${app} config`, 64), "prometheus.io/scrape": "true" },
    ownerReferences: [
      {
        apiVersion: "apps/v1",
        kind: "ReplicaSet",
        name: owner,
        uid: uidOf(owner),
        controller: true,
      },
    ],
  };
  const [spec, status] = [specOf(index, app), statusOf(index, app, restarts)];
  const { startTime: time } = status;
  const by = { operation: "Update", apiVersion: "v1", time, fieldsType: "FieldsV1" };
  const managedFields = [
    { manager: "kube-controller-manager", ...by, fieldsV1: fieldsOf({ metadata: own, spec }) },
    { manager: "kubelet", ...by, subresource: "status", fieldsV1: fieldsOf({ status }) },
  ];
  const metadata = {
    name,
    namespace,
    uid: uidOf(name),
    creationTimestamp: time,
    ...own,
    managedFields,
  };
  const pod = { apiVersion: "v1", kind: "Pod", metadata, spec, status };
  return [`/registry/pods/${namespace}/${name}`, JSON.stringify(pod)];
}

const imageOf = (app: string, container: string) =>
  `registry.example.com/shop/${container === "app" ? app : container}:${hex(app + container, 7)}`;

function specOf(index: number, app: string) {
  const token = `kube-api-access-${hex(`token ${index}`, 5)}`;
  const probe = { httpGet: { path: "/healthz", port: 8080, scheme: "HTTP" }, periodSeconds: 10 };
  const tolerate = (what: string) => {
    return {
      key: `node.kubernetes.io/${what}`,
      operator: "Exists",
      effect: "NoExecute",
      tolerationSeconds: 300,
    };
  };
  return {
    nodeName: `node-${(index * 7919) % 1000}-${Math.floor(index / 1000 / PODS_OF_A_NODE)}.eu-west.internal`,
    serviceAccountName: app,
    containers: CONTAINERS.map((name, place) => ({
      name,
      image: imageOf(app, name),
      ports: [{ name, containerPort: 8080 + place, protocol: "TCP" }],
      env: Array.from({ length: 11 }, (_, each) => ({
        name: `${name.toUpperCase()}_SETTING_${each}`,
        value: `https://${hex(app + name + String(each), 12)}.example.com`,
      })),
      resources: { requests: { cpu: "100m", memory: "256Mi" }, limits: { memory: "1Gi" } },
      volumeMounts: [
        { name: "config", mountPath: "/etc/config" },
        { name: token, mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", readOnly: true },
      ],
      livenessProbe: probe,
      readinessProbe: probe,
    })),
    volumes: [
      { name: "config", configMap: { name: `${app}-config` } },
      { name: token, projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
    ],
    tolerations: [tolerate("not-ready"), tolerate("unreachable")],
  };
}

function statusOf(index: number, app: string, restarts: number) {
  const born = index * 37;
  const podIP = `10.${1 + (index >> 16)}.${(index >> 8) & 255}.${index & 255}`;
  return {
    phase: "Running",
    conditions: CONDITIONS.map((type, place) => {
      return { type, status: "True", lastTransitionTime: timeAt(born + place + restarts) };
    }),
    hostIP: `192.168.${(index % 1000) >> 8}.${(index % 1000) & 255}`,
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: timeAt(born),
    containerStatuses: CONTAINERS.map((name) => ({
      name,
      ready: true,
      started: true,
      restartCount: restarts,
      state: { running: { startedAt: timeAt(born + restarts) } },
      image: imageOf(app, name),
      imageID: `registry.example.com/shop/${name}@sha256:${hex(imageOf(app, name), 64)}`,
      containerID: `containerd://${hex(`${index} ${name} ${restarts}`, 64)}`,
    })),
    qosClass: "Burstable",
  };
}

/** The set of fields that a client owns, in the form of `managedFields`. */
function fieldsOf(value: unknown): object {
  if (typeof value !== "object" || value === null) return {};
  if (!Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [`f:${name}`, fieldsOf(inner)]),
    );
  }
  const keyed = (value as Record<string, unknown>[]).flatMap((item) => {
    const key = ["name", "type", "ip"].find((name) => name in item);
    return key
      ? [[`k:${JSON.stringify({ [key]: item[key] })}`, { ".": {}, ...fieldsOf(item) }]]
      : [];
  });
  return Object.fromEntries(keyed) as object;
}
