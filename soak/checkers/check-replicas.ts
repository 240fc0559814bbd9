import type { RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";
import { replicaFaultKinds, type LogRow, type ReplicaFault, type ReplicaHistory } from "../history";
import { AGENT_RECOVERY_MS, STALE_MS, TAKEOVER_MS } from "../limits";
import { seconds } from "./statuses";

/** The faults after which another replica must lead. */
export const DEPOSING: ReplicaFault["kind"][] = ["kill", "SIGTERM", "freeze", "cut"];

/** The log never has two writers: each epoch is one run, after the last, and no event is skipped. */
export function checkOneWriter(rows: readonly LogRow[]): string[] {
  const violations: string[] = [];
  let last = { epoch: 0, seq: 0 };
  for (const { position, epoch, seqs, runs } of rows) {
    const say = (what: string) => violations.push(`entry ${position} ${what}`);
    if (epoch < last.epoch) say(`is of epoch ${epoch}, after one of epoch ${last.epoch}`);
    if (seqs.some((seq, index) => seq !== last.seq + index + 1)) {
      say(`does not go on from event ${last.seq}`);
    }
    const due = epoch > last.epoch ? seqs.slice(0, 1) : [];
    if (runs.join() !== due.join()) say(`begins ${runs.length} runs, and not ${due.length}`);
    last = { epoch: Math.max(epoch, last.epoch), seq: seqs.at(-1) ?? last.seq };
  }
  return rows.length > 0 ? violations : ["the log is empty"];
}

/** From a fault to the start of the next run. */
export function takeoverMs({ from }: ReplicaFault, events: readonly RecordedEvent[]): number {
  const next = events.find(({ type, at }) => type === "run.started" && Date.parse(at) >= from);
  return next ? Date.parse(next.at) - from : Infinity;
}

/**
 * A lost leader is replaced, and the time between is a gap that no replica showed as fresh. What a
 * replica showed as recorded is in the history, and all end with the same one.
 */
export function checkFailovers(
  { faults, looks, copies }: ReplicaHistory,
  events: readonly RecordedEvent[],
): string[] {
  const runs = events.filter((event) => event.type === "run.started");
  const gaps = events.filter((event) => event.type === "observation.gap");
  const lastSeq = Math.max(...copies.map(({ count }) => count));
  const runAt = (seq: number) => seq <= lastSeq && runs.findLast((run) => run.seq <= seq)?.run;

  function checkFault(fault: ReplicaFault): string[] {
    const { kind, from } = fault;
    const what = `the ${kind} at ${isoTime(from)}`;
    const took = takeoverMs(fault, events);
    if (took > TAKEOVER_MS) return [`nobody led within ${seconds(TAKEOVER_MS)} of ${what}`];
    // A leader that is asked to stop goes on observing for a moment.
    const start = kind === "SIGTERM" ? from + took : from + STALE_MS;
    const isGap = gaps.some(
      (gap) => Date.parse(gap.from) <= start && Date.parse(gap.to) >= from + took,
    );
    const lies = looks.filter(
      ({ shows, at, answeredAt }) =>
        shows === "fresh" && kind !== "SIGTERM" && at > start && answeredAt < from + took,
    );
    return [
      ...(isGap ? [] : [`the time after ${what} is not a gap`]),
      ...lies.map(({ replica, at }) => `${replica} was fresh ${seconds(at - from)} after ${what}`),
    ];
  }

  return [
    ...faults.filter(({ kind }) => DEPOSING.includes(kind)).flatMap(checkFault),
    ...looks
      .filter(({ shows, seq, run }) => shows !== "unrecorded" && seq > 0 && runAt(seq) !== run)
      .map(
        ({ replica, seq, at }) => `event ${seq}, shown by ${replica} at ${isoTime(at)}, is lost`,
      ),
    ...copies
      .filter(({ digest }) => digest !== copies[0]?.digest)
      .map(({ name, count }) => `the ${count} events of ${name} differ from the other's`),
  ];
}

/** Nodes behind the agents are probed again after every fault, and are never taken for down. */
export function checkAgents(
  { faults }: ReplicaHistory,
  events: readonly RecordedEvent[],
  upstream: string,
): string[] {
  const falseAlarms = events.filter(
    (event) =>
      event.type === "node.status" && event.upstream.endsWith(upstream) && event.to !== "healthy",
  );
  return [
    ...faults
      .filter(({ probedAt }) => !Number.isFinite(probedAt))
      .map(
        ({ kind, from }) =>
          `the agents' nodes were not probed ${seconds(AGENT_RECOVERY_MS)} after the ${kind} at ${isoTime(from)}`,
      ),
    ...falseAlarms.map(({ at }) => `a healthy node behind the agents was marked down at ${at}`),
  ];
}

export function untriedOnReplicas({ faults, looks }: ReplicaHistory): string[] {
  return [
    ...replicaFaultKinds.filter((kind) => !faults.some((fault) => fault.kind === kind)),
    ...(["fresh", "stale", "unrecorded"] as const)
      .filter((shows) => !looks.some((look) => look.shows === shows))
      .map((shows) => `moment at which one was ${shows}`),
  ].map((what) => `the replicas had no ${what}`);
}
