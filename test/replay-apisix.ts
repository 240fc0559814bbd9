import { vi } from "vitest";
import { failingIn } from "@/lib/alerts/tracker";
import { ruleOf } from "@/lib/alerts/rules";
import { healthOf } from "@/lib/core/health";
import { ownerOf } from "@/server/probing/prober";
import { ApisixStore } from "@/server/sources/apisix/apisix-store";
import { ConfigLedger } from "@/server/sources/apisix/gateways/config-ledger";
import * as asking from "@/server/sources/apisix/gateways/fetch-report";
import { readMetrics } from "@/server/sources/apisix/gateways/read-metrics";
import { runGateways } from "@/server/sources/apisix/gateways/run-gateways";
import { raiseHealthFindings } from "@/server/sources/raise-health-findings";
import { startProber } from "./probe-harness";

export const refused = Object.assign(new Error(), { code: "ECONNREFUSED" });
const SLOTS = {
  "/v1/healthcheck": "report",
  "/v1/server_info": "info",
  "/apisix/prometheus/metrics": "metrics",
};

/**
 * Watchglass's store, prober and gateway polls on a fake clock, with no socket. `keys` are lines of
 * an etcd recording. The test file spies on `fetch-report` and fakes timers.
 */
export function startReplay(keys, { hosts = ["a.test"], isFile = false, ...gateway } = {}) {
  /** The ports that refuse our probes. */
  const closed = new Set([27009]);
  const probe = async ({ port }) =>
    closed.has(port)
      ? { kind: "tcp", reason: "connection refused" }
      : { kind: "status", status: 200 };
  const harness = startProber({ probe, lookup: async () => ["127.0.0.1"] });
  const { prober, reporter, state } = harness;
  prober.configureOwner(ownerOf("gw"), { probe: true, hasGateways: true });
  raiseHealthFindings(harness);

  const prefix = isFile ? "/" : "/apisix/";
  const ledger = new ConfigLedger(prefix);
  const consumer = ledger.before(new ApisixStore({ name: "gw", prefix, prober, reporter }));
  const created = new Map();
  function item({ key, value, mod_revision }) {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    const revision = String(mod_revision);
    if (!created.has(key)) created.set(key, revision);
    const identity = created.get(key);
    return { key, revision, identity, fingerprint: text, value: Buffer.from(text) };
  }
  function list(all) {
    created.clear();
    consumer.replace(all.map(item));
  }
  function turn(to) {
    const { status: from } = state().watches.get("gw");
    const seen = { reconnects: 0, confirmedAt: new Date().toISOString() };
    reporter.emit({ type: "watch.status", watch: "gw", from, to, ...seen });
  }
  const spec = { kind: "etcd", target: prefix, silenceLimitMs: 5000 };
  reporter.emit({ type: "watch.added", watch: "gw", ...spec });
  list(keys);
  turn("live");

  /** What each gateway answers: a body, or an error. */
  const answers = hosts.map(() => ({ report: {}, info: refused, metrics: refused }));
  async function answer(url, slot) {
    await Promise.resolve();
    const given = answers[hosts.indexOf(new URL(url).host)][slot];
    if (given instanceof Error) throw given;
    return typeof given === "function" ? given() : given;
  }
  asking.fetchReport.mockImplementation((url) => answer(url, "report"));
  asking.fetchVersion.mockImplementation(async (url) => (await answer(url, "info")).version);
  asking.fetchMetrics.mockImplementation(async (url) =>
    readMetrics([(await answer(url, "metrics")).join("\n")]),
  );
  const gateways = hosts.map((host) => ({
    control: `http://${host}`,
    staleAfter: 30_000,
    ...gateway,
    metrics: gateway.metrics ? `http://${host}/metrics` : undefined,
  }));
  void runGateways({ name: "gw", prefix, gateways }, harness, isFile ? undefined : ledger);

  const id = `gw@http://${hosts[0]}`;
  const wait = (seconds) => vi.advanceTimersByTimeAsync(Math.max(seconds * 1000, 0));
  function hear({ path, status, body }, index = 0) {
    const failure = status === 0 ? refused : new Error(`it answered HTTP ${status}`);
    if (path) answers[index][SLOTS[path]] = status === 200 ? body : failure;
  }
  return {
    ...harness,
    closed,
    answers,
    /** The first gateway's answers. */
    says: answers[0],
    list,
    turn,
    wait,
    hear,
    put: (path, value, mod_revision) =>
      consumer.update([{ kind: "put", item: item({ key: prefix + path, value, mod_revision }) }]),
    remove(path, revision) {
      created.delete(prefix + path);
      consumer.update([{ kind: "delete", key: prefix + path, revision: String(revision) }]);
    },
    /** Gives each reply at its recorded time, once the first has stood for `lead` seconds. */
    async play(lines, { lead = 10, onAction = () => undefined, index = 0 } = {}) {
      const first = lines.find(({ path }) => path);
      hear(first, index);
      await wait(lead);
      let last = Date.parse(lines[0].at);
      for (const line of lines) {
        await wait((Date.parse(line.at) - last) / 1000);
        last = Date.parse(line.at);
        hear(line, index);
        if (line.action) onAction(line.action);
      }
    },
    gateway: () => state().gateways.get(id),
    health: () => healthOf(state()),
    /** The kinds of problem that are about gateways themselves. */
    problems: () => healthOf(state()).problems.filter(({ kind }) => kind.startsWith("gateway_")),
    /** Every finding that has been raised, as `KIND ADDRESS`. */
    raised: () => [
      ...new Set(
        reporter
          .ofType("finding.raised")
          .flatMap(({ kind, address }) => (address ? `${kind} ${address}` : [])),
      ),
    ],
    messages: () => [...state().findings.values()].map(({ message }) => message),
    /** The kinds of alert that are failing now. */
    pages: () => [
      ...new Set(
        [...failingIn(state(), Date.now())]
          .filter(([, { is }]) => is === "failing")
          .map(([alert]) => alert.split(":")[0]),
      ),
    ],
    ending: () => ruleOf("gateway_stale_config").ending(id, state()).is,
  };
}
