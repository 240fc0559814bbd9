import type { Snapshot } from "@/lib/core/state";
import type { BrowserHistory } from "../history";

/** Promise 4. After each fault on its link, and at the end, a browser has the server's state. */
export function checkBrowser({ comparisons }: BrowserHistory): string[] {
  return comparisons.flatMap(({ after, browser, server }) => {
    const when = `after the ${after === "the run" ? "run" : after}, at seq ${server.seq}`;
    if (!browser) return [`${when}, it has no state`];
    if (browser.seq !== server.seq) return [`${when}, it is at seq ${browser.seq}`];
    const found = differences(withoutFreshness(browser), withoutFreshness(server), "state");
    return found.map((difference) => `${when}, ${difference}`);
  });
}

/** Freshness moves between events and comes by heartbeat, so one `seq` does not fix it. */
function withoutFreshness({ at, watches, nodes, clusters, ...rest }: Snapshot) {
  return {
    ...rest,
    watches: watches.map(({ confirmedAt, revision, ...watch }) =>
      // A bookmark moves a Kubernetes cursor without an event.
      watch.kind === "kubernetes" ? watch : { ...watch, revision },
    ),
    nodes: nodes.map(({ observedAt, ...node }) => node),
    clusters: clusters.map(({ observedAt, ...cluster }) => cluster),
  };
}

function differences(browser: unknown, server: unknown, path: string): string[] {
  if (isTable(browser) && isTable(server)) {
    const keys = new Set([...Object.keys(browser), ...Object.keys(server)]);
    return [...keys].flatMap((key) => differences(browser[key], server[key], `${path}.${key}`));
  }
  if (browser === server) return [];
  return [`${path} is ${JSON.stringify(browser)}, and the server's is ${JSON.stringify(server)}`];
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
