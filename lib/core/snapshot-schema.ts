import { z } from "zod";
import { findingSchema } from "../kinds/finding/finding";
import { gatewaySchema } from "../kinds/gateway/gateway";
import { karmadaView } from "../kinds/cluster/karmada-view";
import * as model from "../model/model";
import { nodeReadiness } from "../kinds/cluster/node-readiness";
import type { Snapshot } from "./state";
import { stretch } from "./stretch";
import { waitSchema } from "../kinds/wait/wait";

const { count, time } = model;
const id = z.string();

function trail<Value extends z.ZodType>(value: Value) {
  return z.array(z.object({ at: time, value }));
}

const watch = model.watchSpec.extend({
  id,
  status: model.watchStatus,
  since: time,
  revision: z.string(),
  store: z.string().optional(),
  objects: z.int(),
  resyncs: count,
  reconnects: count,
  confirmedAt: time.nullable(),
  changedAt: time.nullable(),
  error: z.string().optional(),
  retryAt: time.optional(),
  lastError: z.object({ at: time, message: z.string() }).optional(),
  audit: z.object({ at: time, error: z.string().optional() }).optional(),
  trail: trail(model.watchStatus),
  resyncTrail: trail(model.resyncCause),
});

const node = z.strictObject({
  upstream: id,
  address: z.string(),
  weight: z.number(),
  status: model.nodeStatus,
  counters: model.counters,
  since: time,
  reason: z.string(),
  warning: z.boolean(),
  observedAt: time.nullable(),
  stale: z.boolean(),
  configStale: z.boolean(),
  trail: trail(z.enum([...model.nodeStatus.options, "warning", "stale"])),
});

const cluster = z.strictObject({
  ...model.clusterSpec.shape,
  ...model.clusterVerdict.partial().shape,
  name: z.string(),
  ready: model.readiness,
  failedChecks: z.array(z.string()),
  reason: z.string(),
  since: time,
  observedSince: time,
  observedAt: time.nullable(),
  stale: z.boolean(),
  nodes: nodeReadiness.extend({ stale: z.boolean(), since: time }).optional(),
  karmada: karmadaView
    .extend({
      stale: z.boolean(),
      staleSince: time.optional(),
      disagreement: z.string().optional(),
    })
    .optional(),
  readyTrail: trail(z.enum([...model.readiness.options, "stale"])),
  observedTrail: trail(z.enum([...model.observedState.options, "stale"])),
});

const run = z.strictObject({
  id,
  startedAt: time,
  demo: z.boolean(),
  clockLeadMs: count.optional(),
  stretch: stretch.optional(),
  setAside: z.object({ at: time, file: z.string() }).optional(),
  recordingStopped: z.object({ at: time, error: z.string() }).optional(),
  configRejected: z.object({ at: time, problems: z.array(z.string()) }).optional(),
});

/** A state that comes from a file is checked before anything folds or draws it. */
export const snapshotSchema = z.object({
  seq: count,
  at: time,
  run,
  gaps: z.array(model.gap),
  watches: z.array(watch),
  upstreams: z.array(model.upstreamSpec.extend({ id, addresses: z.array(z.string()) })),
  nodes: z.array(node),
  clusters: z.array(cluster),
  gateways: z.array(gatewaySchema),
  findings: z.array(findingSchema),
  waits: z.array(waitSchema),
}) satisfies z.ZodType<Snapshot>;
