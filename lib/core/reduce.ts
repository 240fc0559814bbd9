import type { StreamEvent } from "./events";
import type { Freshness, Gap } from "../model/model";
import type { State } from "./state";
import {
  clusterConfigured,
  clusterKarmada,
  clusterNodes,
  clusterObserved,
  clusterStale,
} from "../kinds/cluster/apply";
import { closeDraft, openDraft, type Draft } from "../model/draft";
import { findingRaised } from "../kinds/finding/apply";
import { applyGatewayEvent } from "../kinds/gateway/apply";
import { settleClusters } from "../kinds/cluster/settle-clusters";
import { markUnobserved } from "./unobserved";
import {
  nodeObserved,
  nodeStale,
  upstreamConfigured,
  upstreamRemoved,
} from "../kinds/upstream/apply";
import { applyWaitEvent, interruptWaits } from "../kinds/wait/apply";
import {
  objectsChanged,
  watchAdded,
  watchResynced,
  watchStatusChanged,
} from "../kinds/watch/apply";

const MAX_GAPS = 50;

/** Folds events into a state. The server, the browser and the tests all use this one function. */
export function reduce(state: State, events: Iterable<StreamEvent>): State {
  const draft = openDraft(state);
  for (const event of events) {
    apply(draft, event);
    settleClusters(draft, event);
    draft.seq = event.seq;
    draft.at = event.at;
  }
  return closeDraft(draft);
}

/** Notes when things were last seen unchanged, which is not an event and takes no `seq`. */
export function freshen(state: State, at: string, freshness: Freshness): State {
  const draft = openDraft(state);
  applyFreshness(draft, freshness);
  return closeDraft({ ...draft, at });
}

/** The state as it must be shown for a moment inside a gap. */
export function duringGap(state: State, gap: Gap): State {
  const draft = openDraft(state);
  markUnobserved(draft, gap.from);
  return closeDraft(draft);
}

function applyFreshness(draft: Draft, { watches, clusters, nodes }: Freshness): void {
  for (const { id, ...seen } of watches) draft.watches.update(id, () => seen);
  for (const { name, ...seen } of clusters) draft.clusters.update(name, () => seen);
  for (const { key, ...seen } of nodes) draft.nodes.update(key, () => seen);
}

export function apply(draft: Draft, event: StreamEvent): void {
  switch (event.type) {
    case "run.started":
      markUnobserved(draft, event.unseenSince ?? event.at);
      interruptWaits(draft, event.unseenSince ?? event.at);
      draft.run = {
        id: event.run,
        startedAt: event.at,
        demo: event.demo,
        incident: event.incident,
      };
      break;
    case "heartbeat":
      applyFreshness(draft, event);
      break;
    case "observation.gap": {
      const { from, to, cause, detail } = event;
      const others = draft.gaps.filter((gap) => gap.from !== from || gap.cause !== cause);
      draft.gaps = [...others, { from, to, cause, detail }].slice(-MAX_GAPS);
      break;
    }
    case "recording.stopped":
      draft.run = { ...draft.run, recordingStopped: { at: event.at, error: event.error } };
      break;
    case "recording.resumed":
      draft.run = { ...draft.run, recordingStopped: undefined };
      break;
    case "history.setAside":
      draft.run = { ...draft.run, setAside: { at: event.at, file: event.file } };
      break;
    case "clock.lead":
      draft.run = { ...draft.run, clockLeadMs: event.leadMs };
      break;
    case "probes.stretched":
      draft.run = { ...draft.run, stretch: event.stretch };
      break;
    case "notes.changed":
    case "incidents.changed":
    case "alerts.changed":
      break;
    case "config.reloaded":
      draft.run = { ...draft.run, configRejected: undefined };
      break;
    case "config.rejected":
      draft.run = { ...draft.run, configRejected: { at: event.at, problems: event.problems } };
      break;

    case "watch.added":
      watchAdded(draft, event);
      break;
    case "watch.removed":
      draft.watches.delete(event.watch);
      break;
    case "watch.status":
      watchStatusChanged(draft, event);
      break;
    case "watch.listed":
      draft.watches.update(event.watch, () => ({
        revision: event.revision,
        store: event.store,
        objects: event.objects,
      }));
      break;
    case "watch.resynced":
      watchResynced(draft, event);
      break;
    case "watch.audited":
      draft.watches.update(event.watch, () => ({ audit: { at: event.at, error: event.error } }));
      break;
    case "object.changed":
      objectsChanged(draft, event, { added: 1, modified: 0, deleted: -1 }[event.change]);
      break;
    case "objects.digest":
      objectsChanged(draft, event, event.added - event.deleted);
      break;

    case "upstream.configured":
      upstreamConfigured(draft, event);
      break;
    case "upstream.removed":
      upstreamRemoved(draft, event);
      break;
    case "node.status":
    case "node.observed":
      nodeObserved(draft, event);
      break;
    case "node.stale":
      nodeStale(draft, event);
      break;

    case "cluster.configured":
      clusterConfigured(draft, event);
      break;
    case "cluster.removed":
      draft.clusters.delete(event.cluster);
      break;
    case "cluster.observed":
      clusterObserved(draft, event);
      break;
    case "cluster.stale":
      clusterStale(draft, event);
      break;
    case "cluster.nodes":
      clusterNodes(draft, event);
      break;
    case "cluster.karmada":
      clusterKarmada(draft, event);
      break;

    case "finding.raised":
      findingRaised(draft, event);
      break;
    case "finding.cleared":
      draft.findings.delete(event.id);
      break;
    case "gateway.status":
    case "gateway.verdicts":
    case "gateway.removed":
      applyGatewayEvent(draft, event);
      break;
    case "wait.started":
    case "wait.observed":
    case "wait.ended":
      applyWaitEvent(draft, event);
      break;
  }
}
