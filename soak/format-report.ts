import { busiest, HOT_LOOP } from "./checkers/check-failures";
import { backoffsOf, detectionMs } from "./checkers/check-liveness";
import { DEPOSING, takeoverMs } from "./checkers/check-replicas";
import { seconds, statusesOf } from "./checkers/statuses";
import {
  browserFaultKinds,
  faultKinds,
  replicaFaultKinds,
  sourceKinds,
  type ReplicaHistory,
  type Fault,
  type History,
  type WatchHistory,
} from "./history";
import type { Verdict } from "./judge";
import type { Resources } from "./measure-resources";
import type { SoakResult } from "./run-soak";

const SHOWN_VIOLATIONS = 10;

type Row = [label: string, ...cells: (string | number)[]];

export function formatReport(result: SoakResult, verdicts: Verdict[]): string {
  const { history, resources, elapsedMs } = result;
  const events = sum(history.watches, (watch) => watch.events.length) + history.otherEvents.length;
  return [
    `Seed ${history.seed}: ${events} events in ${seconds(elapsedMs)}`,
    table(sourceRows(history)),
    table(browserRows(history)),
    ...(history.replicas ? [table(replicaRows(history.replicas, history.otherEvents))] : []),
    table(resourceRows(resources.start, resources.end)),
    `Threads killed: ${history.threadDeaths.length}`,
    `Heap after GC, in MiB: ${history.heap.map(({ bytes }) => (bytes / 2 ** 20).toFixed(1)).join(" ")}`,
    verdicts.flatMap(verdictLines).join("\n"),
  ].join("\n\n");
}

function sourceRows(history: History): Row[] {
  const columns = sourceKinds.map((kind) => history.watches.filter((watch) => watch.kind === kind));
  const total = (label: string, items: (watch: WatchHistory) => unknown[]): Row => [
    label,
    ...columns.map((watches) => sum(watches, (watch) => items(watch).length)),
  ];
  const worst = (values: (watch: WatchHistory) => number[]) =>
    columns.map((watches) => watches.flatMap(values).reduce((a, b) => Math.max(a, b), 0));
  const changes = ({ events }: WatchHistory) => events.filter((e) => e.type === "object.changed");
  const detections = (watch: WatchHistory) =>
    watch.faults.map((fault) => detectionMs(statusesOf(watch), fault));
  const longest = (field: "announcedMs" | "actualMs") =>
    worst((watch) => backoffsOf(watch).map((backoff) => backoff[field])).map(seconds);

  return [
    ["Watches", ...sourceKinds],
    total("writes", ({ writes }) => writes),
    total("changes streamed", (watch) => changes(watch).filter(({ inferred }) => !inferred)),
    total("changes inferred", (watch) => changes(watch).filter(({ inferred }) => inferred)),
    total("resyncs", ({ events }) => events.filter(({ type }) => type === "watch.resynced")),
    ...faultKinds.map((kind): Row => [
      `faults: ${kind}`,
      ...columns.map((own) => countFaults(own, kind)),
    ]),
    total("quiet spells", ({ quiet }) => quiet),
    ["worst detection", ...worst(detections).map(seconds)],
    ["longest backoff, announced", ...longest("announcedMs")],
    ["longest backoff, actual", ...longest("actualMs")],
    [
      `most connections in ${HOT_LOOP.withinMs / 1000} s`,
      ...worst(({ connections }) => [busiest(connections).count]),
    ],
    total("connections made", ({ connections }) => connections),
    ["connections open at the end", ...columns.map((own) => sum(own, (watch) => watch.stillOpen))],
  ];
}

/** One restart is in the history of each watch that it hit. */
function countFaults(watches: WatchHistory[], kind: Fault["kind"]): number {
  const faults = watches.flatMap((watch) => watch.faults).filter((fault) => fault.kind === kind);
  return new Set(faults.map(({ from, deadUntil }) => `${from} ${deadUntil}`)).size;
}

function browserRows({ browsers }: History): Row[] {
  return [
    ["Browsers", ...browsers.map(({ name }) => name)],
    ...browserFaultKinds.map((kind): Row => [
      `faults: ${kind}`,
      ...browsers.map(
        ({ comparisons }) => comparisons.filter(({ after }) => after === kind).length,
      ),
    ]),
    ["connections", ...browsers.map(({ connects }) => connects)],
    ["states compared", ...browsers.map(({ comparisons }) => comparisons.length)],
  ];
}

function replicaRows({ faults }: ReplicaHistory, events: History["otherEvents"]): Row[] {
  return [
    ["Replicas and agents", "faults", "slowest"],
    ...replicaFaultKinds.map((kind): Row => {
      const own = faults.filter((fault) => fault.kind === kind);
      if (!DEPOSING.includes(kind) && !kind.startsWith("agent")) return [kind, own.length];
      const took = own.map((fault) =>
        DEPOSING.includes(kind) ? takeoverMs(fault, events) : fault.probedAt - fault.from,
      );
      return [kind, own.length, seconds(Math.max(0, ...took))];
    }),
  ];
}

function resourceRows(...samples: Resources[]): Row[] {
  const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  return [
    ["Server process", "start", "end"],
    ["heap after GC", ...samples.map(({ heapBytes }) => mebibytes(heapBytes))],
    ["resident memory", ...samples.map(({ rssBytes }) => mebibytes(rssBytes))],
    ["timers", ...samples.map(({ timers }) => timers)],
    ["sockets", ...samples.map(({ sockets }) => sockets)],
    ["file descriptors", ...samples.map(({ descriptors }) => descriptors ?? "unknown")],
  ];
}

function verdictLines({ claim, violations }: Verdict): string[] {
  const hidden = violations.length - SHOWN_VIOLATIONS;
  return [
    `${violations.length === 0 ? "PASS" : "FAIL"}  ${claim}`,
    ...violations.slice(0, SHOWN_VIOLATIONS).map((violation) => `      ${violation}`),
    ...(hidden > 0 ? [`      and ${hidden} more`] : []),
  ];
}

function table(rows: Row[]): string {
  const line = ([label, ...cells]: Row, index: number) =>
    (index === 0 ? label : `  ${label}`).padEnd(30) +
    cells.map((cell) => String(cell).padStart(12)).join("");
  return rows.map(line).join("\n");
}

function sum<Item>(items: Item[], value: (item: Item) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}
