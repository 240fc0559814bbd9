import { setMaxListeners } from "node:events";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { failingIn } from "@/lib/alerts/tracker";
import { healthOf } from "@/lib/core/health";
import { CardFilter } from "@/lib/protocol/cards/card-filter";
import { runnerHere, startProber } from "@/test/probe-harness";
import { onAbort } from "../util/signals";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const ok = { kind: "status", status: 200 };
const refused = { kind: "tcp", reason: "connection refused", unreached: true };
const range = (length) => Array.from({ length }, (_, index) => index + 1);

function upstream(id, ports, active = {}, site = undefined) {
  const nodes = Object.fromEntries(ports.map((port) => [`127.0.0.1:${port}`, 1]));
  return { id: String(id), nodes, site, checks: { active } };
}

/** No socket is opened. */
function recording(answer = () => ok) {
  const calls = [];
  const probe = async (target) => {
    calls.push({ ...target, at: performance.now() });
    return answer(target);
  };
  return { calls, probe };
}

function start(answer) {
  const { calls, probe } = recording(answer);
  const harness = startProber({ probe });
  return { ...harness, calls, nodes: () => [...harness.state().nodes.values()] };
}

describe("upstreams that ask the same of one address", () => {
  test("make one probe between 2,000 of them, and each counts it by its own rules", async () => {
    const { configure, calls, nodes } = start(() => ({ kind: "status", status: 503 }));
    configure(
      upstream("touchy", [1], { unhealthy: { http_failures: 1 } }),
      upstream("lenient", [1], { healthy: { http_statuses: [503] } }),
      ...range(1998).map((id) => upstream(id, [1])),
    );
    await pass(2500);
    expect(calls).toHaveLength(3);
    expect(nodes().map(({ status, counters }) => `${status} ${counters.http}`)).toEqual([
      "unhealthy 1",
      "healthy 0",
      ...Array(1998).fill("mostly_healthy 3"),
    ]);
  });

  test("each go by their own interval, and the probe by the shortest that is left", async () => {
    const { configure, calls, nodes } = start(() => refused);
    const slow = upstream("slow", [1], {
      healthy: { interval: 5 },
      unhealthy: { tcp_failures: 9 },
    });
    configure(upstream("fast", [1], { unhealthy: { tcp_failures: 99 } }), slow);
    await pass(10_500);
    expect(nodes().map(({ counters }) => counters.tcp)).toEqual([11, 3]);
    configure(slow);
    await pass(10_000);
    expect([calls.length, nodes()]).toMatchObject([13, [{ counters: { tcp: 5 }, stale: false }]]);
  });

  test("give one that comes later a result at once, which the others do not count", async () => {
    const { configure, nodes } = start(() => refused);
    const rare = { healthy: { interval: 600 } };
    configure(upstream("a", [1], rare));
    await pass(5000);
    configure(upstream("a", [1], rare), upstream("b", [1], rare));
    await pass(20);
    expect(nodes().map(({ counters }) => counters.tcp)).toEqual([1, 1]);
  });
});

describe("probes.maxRatePerAddress", () => {
  const onePort = (count, active) =>
    range(count).map((id) => upstream(id, [1], { http_path: `/${id}`, ...active }));

  test("holds one address to 100 a second, names it, and leaves the others and every status alone", async () => {
    const { configure, calls, state, reporter, limit } = start();
    configure(...onePort(1000), upstream("other", [2]));
    await pass(15_000);
    calls.length = 0;
    await pass(10_000);
    const count = (port) => calls.filter((call) => call.port === port).length;
    expect([count(1), count(2)]).toEqual([1000, 10]);
    expect(new Set(calls.map(({ request }) => request)).size).toBe(1001);
    expect(reporter.ofType("node.stale")).toEqual([]);
    expect(healthOf(state()).problems).toMatchObject([
      { kind: "probes_late", detail: expect.stringContaining("127.0.0.1:1 ask for 1,000") },
    ]);
    const card = new CardFilter({ view: "overview", q: "" }, state());
    expect(card.snapshot.run.stretch).toMatchObject({ address: undefined, made: 100 });

    limit({ maxRatePerAddress: 1000 });
    await pass(3000);
    expect(state().run.stretch).toBeUndefined();
  });

  test("spreads probes that are rare but would all start at once, and says nothing of it", async () => {
    const { configure, calls, reporter } = start();
    configure(...onePort(1000, { healthy: { interval: 60 } }));
    await pass(1000);
    expect(calls.length).toBeLessThan(220);
    await pass(10_000);
    expect([calls.length, reporter.ofType("probes.stretched")]).toEqual([1000, []]);
  });
});

test("edits without end do not keep a node fresh that gets no result", async () => {
  let answer = ok;
  const { configure, node } = start(() => answer);
  for (const edit of range(15)) {
    configure(upstream("a", [1], { http_path: `/${edit}` }));
    await pass(900);
    answer = new Promise(() => {});
  }
  expect(node()).toMatchObject({ status: "healthy", stale: true });
});

describe("a site", () => {
  const sites = [
    { name: "eu", token: "e" },
    { name: "us", token: "u" },
  ];

  function startSite(ports, active, answer) {
    const harness = start();
    setMaxListeners(0, harness.signal);
    harness.limit({}, sites.slice(0, 1));
    harness.configure(upstream("a", ports, active, "eu"));

    function agent(name, { site = "eu", ...options } = {}) {
      const own = new AbortController();
      const drop = () => own.abort();
      onAbort(harness.signal, drop);
      const { calls, probe } = recording(answer);
      const { observer, prober } = harness;
      const { join } = runnerHere({ observer, signal: own.signal, probe, ...options });
      const link = join(prober.sites.poolOf(site), { name, drop });
      return { calls, link, freeze: drop, exit: () => (drop(), link.leave()) };
    }
    const problems = () => healthOf(harness.state()).problems;
    const pages = () =>
      [...failingIn(harness.state(), Date.now())].flatMap(([id, { is }]) =>
        is === "failing" ? id : [],
      );
    return { ...harness, agent, problems, pages };
  }
  const portsOf = ({ calls }) => new Set(calls.splice(0).map(({ port }) => port));

  test.each(["exit", "freeze"])(
    "has its nodes shared, and taken over with their counters within 10 s of one agent's %s",
    async (how) => {
      const active = { unhealthy: { tcp_failures: 200 } };
      const { agent, calls, reporter, nodes } = startSite(range(10), active, () => refused);
      const first = agent("first");
      await pass(1500);
      const second = agent("second");
      portsOf(first);
      await pass(2000);
      const shares = [portsOf(first), portsOf(second)];
      expect(shares.map(({ size }) => size)).toEqual([5, 5]);
      expect(new Set(shares.flatMap((share) => [...share])).size).toBe(10);

      first[how]();
      await pass(6000);
      expect([portsOf(second).size, calls, reporter.ofType("node.stale")]).toEqual([10, [], []]);
      for (const { address, counters } of nodes()) {
        const counted = reporter.events.filter((event) => event.address === address);
        expect(counted.map((event) => event.counters.tcp)).toEqual(range(counters.tcp));
      }
    },
  );

  test("with no agent has stale nodes under one problem, which pages until one is back", async () => {
    const { agent, nodes, problems, pages } = startSite(range(3), { healthy: { interval: 600 } });
    const only = agent("only");
    await pass(2000);
    only.exit();
    await pass(5250);
    expect(nodes()).toMatchObject(Array(3).fill({ status: "healthy", stale: true }));
    expect(problems().filter(({ explainedBy }) => !explainedBy)).toMatchObject([
      { id: "site_unobserved:eu", tone: "stale", labels: { site: "eu" } },
    ]);
    expect(problems().every(({ labels }) => labels.site === "eu")).toBe(true);
    expect(pages()).toEqual(["site_unobserved:eu"]);

    agent("only");
    await pass(100);
    expect([problems(), pages()]).toEqual([[], []]);
  });

  test("is no problem while its only agent is restarted", async () => {
    const { agent, reporter, problems } = startSite(range(3));
    const old = agent("old");
    await pass(2000);
    old.exit();
    await pass(3000);
    expect(problems()).toEqual([]);
    agent("new");
    await pass(10_000);
    expect([problems(), reporter.ofType("node.stale")]).toEqual([[], []]);
  });

  test("is not kept fresh by agents that come and go without a result", async () => {
    const { agent, node } = startSite([1], {}, () => new Promise(() => {}));
    for (const round of range(5)) {
      const brief = agent(`brief-${round}`);
      await pass(2500);
      brief.exit();
    }
    expect(node().stale).toBe(true);
  });

  test("hears an agent only about the plans that it was given", async () => {
    const { agent, limit, node } = startSite([1]);
    limit({}, sites);
    agent("ours");
    const other = agent("other", { site: "us" });
    await pass(100);
    const results = range(3).map(() => [1, 0, 0, 0, false]);
    const sentAt = performance.now();
    other.link.hear({ sentAt, news: [refused], results, delays: [], certificates: [] });
    expect([other.calls, node().status]).toEqual([[], "healthy"]);
  });

  test("keeps the server's time, whatever its agent's clocks say", async () => {
    const { agent, node } = startSite([1]);
    const clocks = { wall: () => Date.now() - 9e9, monotonic: () => performance.now() + 7e7 };
    const wrong = agent("wrong", { clocks });
    await pass(2500);
    const exitedAt = Date.now();
    wrong.exit();
    await pass(6000);
    expect(exitedAt - Date.parse(node().observedAt)).toBeGreaterThan(0);
    expect(exitedAt - Date.parse(node().observedAt)).toBeLessThan(1000);
  });

  test("leaves unchecked what its agent's own list denies, though the server's allows it", async () => {
    const { agent, limit, node } = startSite([1]);
    limit({ deny: [] }, sites.slice(0, 1));
    const { calls } = agent("careful", { deny: ["127.0.0.0/8"] });
    await pass(3000);
    const reason = "not probed: 127.0.0.1 is in its agent's deny list";
    expect([node(), calls]).toMatchObject([{ status: "unchecked", reason }, []]);
  });

  test("that leaves the config gives its nodes back to the server, with their health", async () => {
    const { agent, limit, configure, node, state, calls } = startSite([1], {}, () => refused);
    agent("only");
    await pass(1500);
    limit({});
    configure(upstream("a", [1]));
    await pass(20);
    expect([state().sites.size, calls.length, node().status]).toEqual([0, 1, "mostly_unhealthy"]);
  });
});
