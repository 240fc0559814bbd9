import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { kubeconfigDir } from "@/test/kubeconfig-dir";
import { runClusterProbe } from "@/test/run-cluster-probe";
import { Observer } from "@/server/probing/observer";

const draining = readFileSync("test/data/readyz-draining.txt", "utf8");
const EXCLUDE = "/readyz?exclude=shutdown";
const reply =
  (status, body = "", headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const ok = reply(200, "ok");
const html = (status) => reply(status, "<html>ok</html>");
const failing = reply(500, "[-]etcd failed: reason withheld\nreadyz check failed\n");
const hang = () => undefined;
const cutOff = (response) =>
  response.writeHead(500).write(draining.slice(0, 99), () => response.destroy());

function endless(response) {
  const more = () => response.write(draining.repeat(10), (error) => error || more());
  response.writeHead(500);
  more();
}

/** Replies by path, which a test may change as it goes. Any other path is ok. */
async function probeScripted(replies, options) {
  const asked = [];
  const sockets = [];
  const server = createServer((request, response) => {
    asked.push(request.url);
    sockets.push(request.socket);
    (replies[request.url] ?? ok)(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const probe = runClusterProbe(kubeconfigDir().kubeconfig({ server: url }), options);
  async function results(count) {
    const target = probe.reporter.sightings.length + count;
    await expect.poll(() => probe.reporter.sightings.length).toBeGreaterThanOrEqual(target);
  }
  return { ...probe, results, asked, sockets, server, url };
}

describe("one probe", () => {
  const alsoEtcd = draining.replace("[+]etcd ok", "[-]etcd failed: reason withheld");
  const missing = reply(404);

  test.each([
    ["ok", { "/readyz": ok }, "ready", "True", []],
    [
      "only shutdown failing",
      { "/readyz": reply(500, draining) },
      "draining",
      "True",
      ["shutdown"],
    ],
    [
      "shutdown and etcd failing",
      { "/readyz": reply(500, alsoEtcd) },
      "notReady",
      "False",
      ["etcd", "shutdown"],
    ],
    [
      "an unknown body, then ok",
      { "/readyz": reply(500, "{}"), [EXCLUDE]: ok },
      "draining",
      "True",
      ["shutdown"],
    ],
    ["a cut body, then ok", { "/readyz": cutOff, [EXCLUDE]: ok }, "draining", "True", ["shutdown"]],
    [
      "an endless body, then a failure",
      { "/readyz": endless, [EXCLUDE]: failing },
      "notReady",
      "False",
      ["etcd"],
    ],
    [
      "half a list, then a failure",
      { "/readyz": reply(500, "[-]shutdown failed\n"), [EXCLUDE]: failing },
      "notReady",
      "False",
      ["etcd"],
    ],
    [
      "a proxy's error page",
      { "/readyz": html(502), [EXCLUDE]: html(502) },
      "notReady",
      "False",
      [],
    ],
    [
      "a proxy's error page, then its login page",
      { "/readyz": html(503), [EXCLUDE]: html(200) },
      "notReady",
      "False",
      [],
    ],
    ["a proxy's login page", { "/readyz": html(200) }, "notReady", "False", []],
    [
      "a redirect",
      { "/readyz": reply(302, "ok", { location: "/livez" }) },
      "notReady",
      "False",
      [],
    ],
    ["404, then ok", { "/readyz": missing, "/healthz": ok }, "ready", "True", []],
    [
      "404, then a failure",
      { "/readyz": missing, "/healthz": failing },
      "notReady",
      "False",
      ["etcd"],
    ],
    ["404 twice", { "/readyz": missing, "/healthz": missing }, "notReady", "False", []],
    ["401", { "/readyz": reply(401) }, "unauthorized", "Unknown", []],
    ["403", { "/readyz": reply(403) }, "unauthorized", "Unknown", []],
    [
      "a closed connection",
      { "/readyz": (response) => response.destroy() },
      "unreachable",
      "False",
      [],
    ],
  ])("judges %s, and asks nothing else", async (_, replies, observed, ready, failedChecks) => {
    const probe = await probeScripted(replies, { interval: 60_000, failureThreshold: 60_000 });
    await probe.results(1);
    expect(probe.cluster()).toMatchObject({ observed, ready, failedChecks });
    expect(probe.asked.filter((path) => path !== "/livez")).toEqual(Object.keys(replies));
  });

  test("gives up on a server that does not answer, and closes the connection", async () => {
    const probe = await probeScripted({ "/readyz": hang }, { interval: 60_000, timeout: 300 });
    await probe.results(1);
    expect(probe.cluster()).toMatchObject({
      observed: "unreachable",
      reason: "no answer within 0.3 s",
    });
    await expect.poll(() => probe.sockets.every((socket) => socket.destroyed)).toBe(true);
  });

  test("does not wait for a /livez that hangs, or pile more on it", async () => {
    const probe = await probeScripted({ "/readyz": ok, "/livez": hang }, { timeout: 60_000 });
    await probe.results(3);
    expect(probe.verdicts()).toMatchObject([{ ready: "True", livez: { error: "no answer yet" } }]);
    expect(probe.asked.filter((path) => path === "/livez")).toHaveLength(1);
  });

  test("shows a slow /livez when it has come, and is not swayed by it", async () => {
    const slow = (response) => setTimeout(failing, 400, response);
    const probe = await probeScripted({ "/readyz": ok, "/livez": slow });
    await expect.poll(() => probe.cluster().livez?.failedChecks).toEqual(["etcd"]);
    expect(probe.verdicts().map(({ observed }) => observed)).not.toContain("notReady");
  });
});

describe("over time", () => {
  test("each request has a new connection, and a result that changes nothing is no event", async () => {
    const probe = await probeScripted({ "/readyz": ok });
    await probe.results(5);
    expect(new Set(probe.sockets).size).toBe(probe.asked.length);
    expect(probe.reporter.sightings[0].latencyMs).toBeGreaterThan(0);
    expect(probe.reporter.ofType("cluster.configured").map(({ server }) => server)).toEqual([
      undefined,
      probe.url,
    ]);

    probe.server.close();
    await expect.poll(() => probe.cluster().livez.error).toBe("connection refused");
    await probe.results(2);
    const events = probe.reporter.events.length;
    await probe.results(5);
    expect(probe.cluster().reason).toBe("connection refused");
    expect(probe.reporter.events).toHaveLength(events);
  });

  test("a pending flip is visible, and keeps its clock when the failure changes its kind", async () => {
    const replies = { "/readyz": ok };
    const probe = await probeScripted(replies, { failureThreshold: 60_000 });
    await probe.results(1);
    replies["/readyz"] = failing;
    await expect.poll(() => probe.cluster().observed).toBe("notReady");
    const { since, flipsAt } = probe.cluster().pending;
    expect(Date.parse(flipsAt) - Date.parse(since)).toBe(60_000);

    probe.server.close();
    await expect.poll(() => probe.cluster().observed).toBe("unreachable");
    expect(probe.cluster()).toMatchObject({ ready: "True", pending: { to: "False", since } });
    expect(probe.verdicts().find(({ observed }) => observed === "unreachable").previous).toEqual({
      observed: "notReady",
      ready: "True",
    });
  });

  test("stopping in the middle of a probe reports nothing", async () => {
    const probe = await probeScripted({ "/readyz": hang });
    await expect.poll(() => probe.asked).toContain("/readyz");
    await probe.stop();
    expect(probe.verdicts()).toEqual([]);
  });

  test("a kubeconfig that is missing is Unknown and not down, until it appears", async () => {
    const { url } = await probeScripted({ "/readyz": ok });
    const files = kubeconfigDir();
    const probe = runClusterProbe(`${files.dir}/kubeconfig`);
    await expect.poll(() => probe.cluster().reason).toContain("there is no kubeconfig at");
    expect(probe.cluster()).toMatchObject({ observed: "misconfigured", ready: "Unknown" });
    files.kubeconfig({ server: url });
    await expect.poll(() => probe.cluster()).toMatchObject({ ready: "True", server: url });
  });
});

describe("our own trouble", () => {
  /** Runs out of descriptors while `shortage.on`, as the real observer tells it. */
  function withShortage() {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const real = new Observer({ emit: () => undefined }, stop.signal);
    const observer = { isOwnTrouble: (error) => real.isOwnTrouble(error) };
    const shortage = { on: false };
    const emfile = Object.assign(new Error("connect EMFILE"), { code: "EMFILE" });
    const wrap = (api) => ({
      get: (...args) => (shortage.on ? Promise.reject(emfile) : api.get(...args)),
    });
    return { shortage, options: { observer, wrap, timeout: 1000 } };
  }

  test("no descriptors makes a cluster stale and never down, and the next result ends that", async () => {
    const { shortage, options } = withShortage();
    const probe = await probeScripted({ "/readyz": ok }, options);
    await probe.results(1);
    shortage.on = true;
    await expect.poll(() => probe.cluster().stale).toBe(true);
    shortage.on = false;
    await expect.poll(() => probe.cluster().stale).toBe(false);
    expect(probe.reporter.ofType("cluster.stale")).toHaveLength(1);
    expect(new Set(probe.verdicts().map(({ ready }) => ready))).toEqual(new Set(["True"]));
  });

  test("a pending flip stands still while nothing is observed", async () => {
    const { shortage, options } = withShortage();
    const replies = { "/readyz": ok };
    const probe = await probeScripted(replies, { ...options, failureThreshold: 60_000 });
    await probe.results(1);
    replies["/readyz"] = failing;
    await expect.poll(() => probe.cluster().pending).toBeDefined();
    const before = probe.cluster().pending;
    shortage.on = true;
    await expect.poll(() => probe.cluster().stale).toBe(true);
    shortage.on = false;
    await expect.poll(() => probe.cluster().pending).toBeDefined();
    // Going stale took more than 3 s.
    const moved = Date.parse(probe.cluster().pending.flipsAt) - Date.parse(before.flipsAt);
    expect(moved).toBeGreaterThan(3000);
  });

  test("a failure that overlaps a long stall is discarded", async () => {
    let lost = 0;
    const replies = { "/readyz": ok };
    const probe = await probeScripted(replies, {
      observer: { lostMs: () => lost, gapCount: () => lost / 5000 },
    });
    await probe.results(1);
    replies["/readyz"] = (response) => {
      lost += 5000;
      replies["/readyz"] = ok;
      response.destroy();
    };
    await probe.results(3);
    expect(lost).toBe(5000);
    expect(new Set(probe.verdicts().map(({ observed }) => observed))).toEqual(new Set(["ready"]));
  });

  test("short stalls do not add up to void a slow answer", async () => {
    let lost = 0;
    function slowOnABusyMachine(response) {
      lost += 600 + 600;
      failing(response);
    }
    const probe = await probeScripted(
      { "/readyz": slowOnABusyMachine },
      { observer: { lostMs: () => lost }, interval: 60_000, timeout: 10_000 },
    );
    await probe.results(1);
    expect(probe.cluster()).toMatchObject({ observed: "notReady", failedChecks: ["etcd"] });
  });

  test("a cluster is not unreachable while this machine's network returns after sleep", async () => {
    let waking = true;
    const replies = { "/readyz": (response) => response.destroy() };
    const probe = await probeScripted(replies, { observer: { isWaking: () => waking } });
    await expect.poll(() => probe.asked.length).toBeGreaterThan(4);
    expect(probe.verdicts()).toEqual([]);
    waking = false;
    await expect.poll(() => probe.cluster().observed).toBe("unreachable");
  });

  test("a short stall is added to the timeout", async () => {
    let lost = 0;
    function lateByTheStall(response) {
      lost += 900;
      setTimeout(ok, 1100, response);
    }
    const observer = { lostMs: () => lost };
    const probe = await probeScripted(
      { "/readyz": lateByTheStall },
      { observer, interval: 60_000, timeout: 1000 },
    );
    await probe.results(1);
    expect(probe.cluster().observed).toBe("ready");
  });
});
