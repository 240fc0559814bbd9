import {
  browserFaultKinds,
  faultKinds,
  sourceKinds,
  type BrowserHistory,
  type History,
  type SourceKind,
  type WatchHistory,
} from "../history";
import { DETECTION_MS } from "../limits";

/** A promise that nothing put to the test was not shown to hold, so that fails a run too. */
export function checkCoverage({ watches, browsers }: History): string[] {
  return [
    ...sourceKinds.flatMap((kind) => {
      const own = watches.filter((watch) => watch.kind === kind);
      return untriedAt(kind, own).map((what) => `${kind} had no ${what}`);
    }),
    ...untriedIn(browsers).map((what) => `the browsers had no ${what}`),
  ];
}

function untriedAt(kind: SourceKind, watches: WatchHistory[]): string[] {
  const faults = watches.flatMap((watch) => watch.faults);
  const events = watches.flatMap((watch) => watch.events);
  const changes = events.filter((event) => event.type === "object.changed");
  const quiet = watches.flatMap((watch) => watch.quiet);
  return [
    ...faultKinds.filter((wanted) => !faults.some((fault) => fault.kind === wanted)),
    ...absent({
      resync: events.some(({ type }) => type === "watch.resynced"),
      "inferred change": changes.some(({ inferred }) => inferred),
      "streamed change": changes.some(({ inferred }) => !inferred),
      "quiet spell": quiet.some(({ from, to }) => to - from >= DETECTION_MS[kind]),
      "counted connection": watches.some(({ connections }) => connections.length > 0),
    }),
  ];
}

function untriedIn(browsers: BrowserHistory[]): string[] {
  const compared = browsers.flatMap(({ comparisons }) => comparisons.map(({ after }) => after));
  return [
    ...browserFaultKinds.filter((kind) => !compared.includes(kind)),
    ...absent({
      reconnect: browsers.some(({ connects }) => connects > 1),
      "last comparison": compared.includes("the run"),
    }),
  ];
}

function absent(happened: Record<string, boolean>): string[] {
  return Object.keys(happened).filter((what) => !happened[what]);
}
