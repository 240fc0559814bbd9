import { z } from "zod";
import {
  condition,
  conditionsOf,
  kubeSummary,
  type KubeSummary,
} from "@/lib/kinds/watch/kube-summary";
import type { Summary } from "@/lib/model/fields";
import { lenient } from "@/server/util/parse";
import { detailsOf } from "./summarise-details";

const text = lenient(z.string());
const number = lenient(z.number());
const containers = lenient(z.array(z.object({ image: text })));
const podSpec = z.object({ containers, initContainers: containers });
const template = lenient(z.object({ spec: lenient(podSpec) }));

/** The allow-list for every kind. Parsing drops every field that is not named here. */
export const allowed = z.object({
  metadata: z.object({
    name: text,
    namespace: text,
    uid: text,
    creationTimestamp: text,
    deletionTimestamp: text,
    generation: number,
    labels: lenient(kubeSummary.shape.labels),
    ownerReferences: lenient(kubeSummary.shape.owners),
  }),
  spec: lenient(
    podSpec.extend({
      replicas: number,
      updateStrategy: lenient(
        z.object({ type: text, rollingUpdate: lenient(z.object({ partition: number })) }),
      ),
      template,
      jobTemplate: lenient(z.object({ spec: lenient(z.object({ template })) })),
    }),
  ),
  status: lenient(
    z.object({
      observedGeneration: number,
      phase: text,
      conditions: lenient(z.array(lenient(condition))),
      replicas: number,
      readyReplicas: number,
      updatedReplicas: number,
      availableReplicas: number,
      desiredNumberScheduled: number,
      currentNumberScheduled: number,
      numberReady: number,
      updatedNumberScheduled: number,
      numberAvailable: number,
    }),
  ),
});
type Allowed = z.infer<typeof allowed>;

export function summariseObject(
  kind: string,
  object: { metadata: object },
  { group, eventMessages = false }: { group?: string; eventMessages?: boolean } = {},
): Summary {
  const { metadata, spec, status } = allowed.parse(object);
  const summary: KubeSummary = {
    kind,
    group,
    uid: metadata.uid,
    createdAt: metadata.creationTimestamp,
    deletedAt: metadata.deletionTimestamp,
    generation: metadata.generation,
    observedGeneration: status?.observedGeneration,
    labels: metadata.labels,
    owners: metadata.ownerReferences,
    phase: status?.phase,
    conditions: status?.conditions && conditionsOf(status.conditions),
    replicas: replicasOf(spec, status),
    images: imagesOf(spec),
    ...detailsOf(group ?? "", kind, object),
  };
  if (summary.event && !eventMessages) summary.event.message = undefined;
  // The round trip drops what is undefined, so the cache holds just what the journal would.
  return JSON.parse(JSON.stringify(summary)) as Summary;
}

/** The API leaves out a count that is zero. A DaemonSet has names of its own for all five. */
function replicasOf(spec: Allowed["spec"], status: Allowed["status"]): KubeSummary["replicas"] {
  const desired = spec?.replicas ?? status?.desiredNumberScheduled;
  if (desired === undefined) return undefined;
  return {
    desired,
    current: status?.replicas ?? status?.currentNumberScheduled ?? 0,
    ready: status?.readyReplicas ?? status?.numberReady ?? 0,
    updated: status?.updatedReplicas ?? status?.updatedNumberScheduled ?? 0,
    available: status?.availableReplicas ?? status?.numberAvailable ?? 0,
  };
}

function imagesOf(spec: Allowed["spec"]): string[] | undefined {
  const pod = spec?.template?.spec ?? spec?.jobTemplate?.spec?.template?.spec ?? spec;
  const images = [...(pod?.containers ?? []), ...(pod?.initContainers ?? [])].flatMap(
    ({ image }) => image ?? [],
  );
  return images.length > 0 ? [...new Set(images)] : undefined;
}
