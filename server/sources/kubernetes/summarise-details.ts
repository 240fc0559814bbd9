import type {
  CoreV1Event,
  EventsV1Event,
  V1EndpointSlice,
  V1Job,
  V1Lease,
  V1Node,
  V1Pod,
} from "@kubernetes/client-node";
import { z } from "zod";
import {
  conditionsOf,
  failingWebhookIn,
  safeMessage,
  type KubeSummary,
} from "@/lib/kinds/watch/kube-summary";
import { lenient } from "@/server/util/parse";
import { fieldsOf } from "./api-types";

const MOST_ENDPOINTS = 100;

// A custom resource may use any of these names for something else.
const text = lenient(z.string());
const number = lenient(z.number());
const flag = lenient(z.boolean());
const message = text.transform(safeMessage);
const part = <Shape extends z.ZodRawShape>(shape: Shape) => lenient(z.object(shape));
const list = <Shape extends z.ZodRawShape>(shape: Shape) => lenient(z.array(z.object(shape)));

type Details = z.ZodType<Partial<KubeSummary>>;

const terminated = part({ reason: text, exitCode: number, finishedAt: text });
const containerStatuses = list({
  name: z.string(),
  restartCount: number,
  // A termination's message is the container's own output, so it is not read.
  state: part({ waiting: part({ reason: text, message }), terminated }),
  lastState: part({ terminated }),
});

const pod: Details = fieldsOf<V1Pod>()({
  spec: part({ nodeName: text }),
  status: part({
    reason: text,
    podIP: text,
    containerStatuses,
    initContainerStatuses: containerStatuses,
  }),
}).transform(({ spec, status }) => {
  const all = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const containers = all.map(({ name, restartCount: restarts = 0, state, lastState }) => ({
    name,
    restarts,
    ...state,
    lastTermination: lastState?.terminated,
  }));
  return {
    node: spec?.nodeName,
    address: status?.podIP,
    reason: status?.reason,
    containers: containers.length > 0 ? containers : undefined,
  };
});

const node: Details = fieldsOf<V1Node>()({
  spec: part({
    unschedulable: flag,
    taints: list({ key: z.string(), value: text, effect: text }),
  }),
  status: part({ addresses: list({ type: text, address: text }) }),
}).transform(({ spec, status }) => ({
  cordoned: spec?.unschedulable,
  taints: spec?.taints,
  address: status?.addresses?.find(({ type }) => type === "InternalIP")?.address,
}));

const endpointSlice: Details = fieldsOf<V1EndpointSlice>()({
  endpoints: list({
    addresses: lenient(z.array(z.string())),
    conditions: part({ ready: flag }),
    nodeName: text,
    targetRef: part({ name: text }),
  }),
}).transform(({ endpoints = [] }) => {
  const all = endpoints.map(({ addresses, conditions, nodeName, targetRef }) => ({
    address: addresses?.[0],
    // The API says to take an unknown state for ready.
    ready: conditions?.ready ?? true,
    pod: targetRef?.name,
    node: nodeName,
  }));
  return {
    endpoints: all.slice(0, MOST_ENDPOINTS),
    endpointCounts: { ready: all.filter(({ ready }) => ready).length, total: all.length },
  };
});

const lease: Details = fieldsOf<V1Lease>()({
  spec: part({
    holderIdentity: text,
    renewTime: text,
    leaseDurationSeconds: number,
    leaseTransitions: number,
  }),
}).transform(({ spec }) => ({
  lease: {
    holder: spec?.holderIdentity,
    renewedAt: spec?.renewTime,
    durationSeconds: spec?.leaseDurationSeconds,
    transitions: spec?.leaseTransitions,
  },
}));

const reference = part({ kind: text, namespace: text, name: text });

/** The core API and events.k8s.io have names of their own for the same things. */
const event: Details = fieldsOf<CoreV1Event & EventsV1Event>()({
  metadata: z.object({ creationTimestamp: text }),
  type: text,
  reason: text,
  involvedObject: reference,
  regarding: reference,
  message: text,
  note: text,
  count: number,
  deprecatedCount: number,
  series: part({ count: number, lastObservedTime: text }),
  eventTime: text,
  firstTimestamp: text,
  deprecatedFirstTimestamp: text,
  lastTimestamp: text,
  deprecatedLastTimestamp: text,
}).transform(({ type, reason, series, metadata, ...said }) => {
  const words = said.message ?? said.note;
  const firstAt =
    said.firstTimestamp ??
    said.deprecatedFirstTimestamp ??
    said.eventTime ??
    metadata.creationTimestamp;
  const lastAt = series?.lastObservedTime ?? said.lastTimestamp ?? said.deprecatedLastTimestamp;
  return {
    event: {
      type,
      reason,
      object: said.involvedObject ?? said.regarding ?? {},
      count: series?.count ?? said.count ?? said.deprecatedCount ?? 1,
      firstAt,
      lastAt: lastAt ?? firstAt,
      message: safeMessage(words),
      webhook: failingWebhookIn(words),
    },
  };
});

const workload: Details = z
  .object({
    spec: part({
      paused: flag,
      replicas: number,
      updateStrategy: part({ type: text, rollingUpdate: part({ partition: number }) }),
    }),
    status: part({ desiredNumberScheduled: number }),
  })
  .transform(({ spec, status }) => {
    const { type, rollingUpdate } = spec?.updateStrategy ?? {};
    const all = spec?.replicas ?? status?.desiredNumberScheduled;
    const heldBack = type === "OnDelete" ? all : rollingUpdate?.partition;
    return { paused: spec?.paused, heldBack: heldBack === 0 ? undefined : heldBack };
  });

const job: Details = fieldsOf<V1Job>()({
  spec: part({ suspend: flag }),
  status: part({ active: number, succeeded: number, failed: number }),
}).transform(({ spec, status: { active = 0, succeeded = 0, failed = 0 } = {} }) => ({
  paused: spec?.suspend === true || undefined,
  pods: { active, succeeded, failed },
}));

const conditions = z.unknown().optional().transform(conditionsOf);

/** Argo CD's conditions have no status: one is there for as long as it holds. */
const application: Details = z
  .object({
    status: part({
      health: part({ status: z.string(), message }),
      sync: part({ status: text }),
      conditions: lenient(z.array(z.looseObject({}))),
    }),
  })
  .transform(({ status }) => ({
    health: status?.health,
    sync: status?.sync?.status,
    conditions:
      status?.conditions &&
      conditionsOf(status.conditions.map((one) => ({ status: "True", ...one }))),
  }));

const custom: Details = z
  .object({
    spec: part({ suspend: flag, paused: flag }),
    status: part({
      printableStatus: text,
      desiredGeneration: number,
      parents: list({ parentRef: part({ name: text }), conditions }),
      ancestors: list({ ancestorRef: part({ name: text }), conditions }),
    }),
  })
  .transform(({ spec, status }) => ({
    paused: spec?.suspend === true || spec?.paused === true || undefined,
    printableStatus: status?.printableStatus,
    desiredGeneration: status?.desiredGeneration,
    parents:
      status?.parents?.map(({ parentRef, conditions }) => ({ ...parentRef, conditions })) ??
      status?.ancestors?.map(({ ancestorRef, conditions }) => ({ ...ancestorRef, conditions })),
  }));

const byKind = new Map([
  ["/Pod", pod],
  ["/Node", node],
  ["/Event", event],
  ["events.k8s.io/Event", event],
  ["discovery.k8s.io/EndpointSlice", endpointSlice],
  ["coordination.k8s.io/Lease", lease],
  ["apps/Deployment", workload],
  ["apps/StatefulSet", workload],
  ["apps/DaemonSet", workload],
  ["batch/Job", job],
  ["argoproj.io/Application", application],
]);

/** What is kept of one kind of object, beyond what is kept of all. Each schema is an allow-list. */
export function detailsOf(group: string, kind: string, object: object): Partial<KubeSummary> {
  return (byKind.get(`${group}/${kind}`) ?? custom).parse(object);
}
