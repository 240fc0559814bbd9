import { startApiServer } from "@/lab/api-server";
import { startEtcd } from "@/lab/etcd";
import { startFaultProxy } from "@/lab/fault-proxy";
import { loopback } from "@/lab/free-port";
import type { Snapshot } from "@/lib/core/state";
import { pause } from "@/server/util/signals";
import type { BenchContext } from "../harness/benchmark";
import { ms } from "../harness/figures";
import { percentile } from "../harness/percentile";
import { startServer } from "../harness/start-server";
import { until } from "../harness/until";
import { usableAt } from "./cold-load";
import { openTab, startBrowser } from "./open-tab";
import type { Screen } from "./screens";

const CLUSTERS = 500;
const SILENT = 10;
const LOADS = 3;
const QUERY = "p-123";

const table = 'section[aria-label="Clusters"]';
const summary = (pattern: string) => ({ selector: `${table} > div > span`, pattern });

const clusters: Screen = {
  name: "Clusters",
  path: "/clusters?group=team",
  rows: { selector: `${table} [data-row]`, pattern: "Not ready" },
  down: () => [summary(`^${SILENT} failing`)],
  found: (count) => summary(`\\D${count} healthy$|^${count} healthy$`),
};

/** 500 clusters with EKS's names, all one real API server, in 20 groups. Ten go by a silent link. */
export async function manyClusters(context: BenchContext): Promise<void> {
  const { signal, teardown, report } = context;
  const etcd = await teardown.keep(startEtcd());
  const api = await teardown.keep(startApiServer({ etcd, signal }));
  const link = await teardown.keep(startFaultProxy(api.port));
  link.silence();
  const [answering, silent] = [
    api.kubeconfig(),
    api.kubeconfig({ server: `https://${loopback}:${link.port}` }),
  ];
  const config = Array.from({ length: CLUSTERS }, (_, index) => ({
    name: `arn:aws:eks:eu-west-1:900000000000:cluster/shop-${index}`,
    kubeconfig: index % (CLUSTERS / SILENT) === 0 ? silent : answering,
    labels: { team: `team${index % 20}` },
    probe: { interval: "30s" },
  }));
  const server = await startServer({ clusters: config }, context);
  await until("a verdict on every cluster", signal, async () => {
    await pause(1000, signal);
    return (await server.get<Snapshot>("state")).clusters.every(({ observed }) => observed);
  });

  const browser = await startBrowser(context);
  const healthy = (query: string) =>
    config.filter(({ name, kubeconfig }) => kubeconfig === answering && name.includes(query))
      .length;
  const [loads, keys, scrolls]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < LOADS; round++) {
    const tab = await openTab(browser, { url: server.url, nodes: 0 }, clusters);
    loads.push(await usableAt(tab, signal));

    const before = await tab.now();
    const last = { selector: `${table} li[aria-posinset="${CLUSTERS + 20}"]`, pattern: "shop" };
    const scrollToEnd = () =>
      tab.page.locator(`${table} ul`).evaluate((list) => list.parentElement?.scrollTo(0, 1e6));
    scrolls.push((await tab.see([last], scrollToEnd)) - before);

    await tab.page.keyboard.press("/");
    for (let length = 1; length <= QUERY.length; length++) {
      const [query, key] = [QUERY.slice(0, length), QUERY.charAt(length - 1)];
      const paintedAt = await tab.see([clusters.found(healthy(query), query)], () =>
        tab.page.keyboard.press(key),
      );
      // A key that leaves the result as it was cannot be timed.
      if (healthy(query) === healthy(query.slice(0, -1))) continue;
      keys.push(paintedAt - (await tab.page.evaluate(() => window.gauge.keyAt)));
    }
    await tab.close();
  }

  function tell(what: string, times: number[], limit?: number): void {
    const slowest = Math.max(...times);
    const target =
      limit === undefined ? undefined : { text: `within ${ms(limit)}`, isMet: slowest <= limit };
    report({
      what,
      measured: `median ${ms(percentile(times, 0.5))}, slowest ${ms(slowest)}`,
      target,
    });
  }
  tell(`${CLUSTERS} clusters usable, cold`, loads, 1500);
  tell("Keystroke to painted result", keys, 100);
  tell("Jump to the last row", scrolls);
}
