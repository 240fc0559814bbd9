import { vi } from "vitest";
import { fetchReport, fetchVersion } from "@/server/sources/apisix/gateways/fetch-report";
import { runGateways } from "@/server/sources/apisix/gateways/run-gateways";
import { entry, reported } from "./control-api";
import forgotten from "./data/forgotten-node-upstream.json";
import { startStore } from "./start-store";

export const [alive, dead] = ["127.0.0.1:1980", "127.0.0.1:1111"];
export const down = Object.assign(new Error("SECRET"), { code: "ECONNREFUSED" });
export const one = (...nodes) => [entry("upstreams/1", ...nodes)];
export const says = (...verdict) => one(reported(alive), reported(dead, ...verdict));
export const knows = says("unhealthy", { tcp_failure: 2 });

/** Polls gateways whose answers are scripted. The test file spies on `fetchReport` and fakes timers. */
export function startGateways(
  upstream = forgotten,
  { hosts = ["a.test"], probe = true, lookup, version } = {},
) {
  const store = startStore({ "upstreams/1": upstream, "routes/1": { upstream_id: 1 } }, { lookup });
  const { prober, reporter } = store;
  prober.configureOwner("etcd/gw", { probe, hasGateways: true });
  const gateways = hosts.map((host) => ({
    control: `http://${host}`,
    staleAfter: 30_000,
    version,
  }));
  let answers = [];
  fetchReport.mockImplementation(async (url) => {
    await Promise.resolve();
    const answer = answers[gateways.findIndex(({ control }) => control === url)];
    if (answer instanceof Error) throw answer;
    return answer;
  });
  fetchVersion.mockReset().mockRejectedValue(new Error("/v1/server_info answered HTTP 404"));
  const running = runGateways({ name: "gw", prefix: "/apisix/", gateways }, store);
  const gateway = () => reporter.state().gateways.get("gw@http://a.test");
  return {
    ...store,
    running,
    gateway,
    /** Each gateway gives its answer for this many polls. */
    async hear(polls, ...next) {
      answers = next;
      await vi.advanceTimersByTimeAsync(polls * 1000 - 1);
      vi.advanceTimersByTime(1);
    },
    verdict: (address = dead) => gateway().verdicts[`gw/upstreams/1@${address}`]?.status,
    kinds: () => [...reporter.state().findings.values()].map(({ kind }) => kind),
  };
}
