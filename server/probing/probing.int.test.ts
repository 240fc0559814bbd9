import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { version } from "@/package.json";
import { listen } from "@/test/probe-harness";
import { bin } from "@/test/release/built-server";
import { serveForTest } from "@/test/serve-for-test";
import { threadStarts } from "../util/thread";
import { AGENT_PATH, HEADERS } from "./agents/handshake";
import { PROTOCOL } from "./protocol";

/** Answers 200, and notes each path. */
async function startBackend() {
  const asked = [];
  const server = createServer(({ url }, response) => (asked.push(url), response.end()));
  return { ...(await listen(server)), asked };
}

function upstream(id, { address }, site = undefined) {
  const active = { http_path: `/${id}`, timeout: 20, healthy: { interval: 0.2 } };
  return { id, site, nodes: { [address]: 1 }, checks: { active } };
}

/** Says at its exit which of the packages that are not ES modules it has loaded. */
const tellLoaded = `data:text/javascript,
  import { createRequire } from "node:module";
  process.on("exit", () => console.log("loaded", Object.keys(createRequire("/").cache).join()));`;

function startAgent(args, token) {
  const child = spawn(process.execPath, ["--import", tellLoaded, bin, "agent", ...args], {
    env: { ...process.env, WATCHGLASS_AGENT_TOKEN: token },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  return { child, ended: once(child, "close").then(([code]) => ({ code, output })) };
}

test("a probing thread that dies is a recorded gap, and the next one goes on with its nodes", async () => {
  const threads = [];
  const note = ({ name, worker }) => name === "probing" && threads.push(worker);
  threadStarts.subscribe(note);
  onTestFinished(() => void threadStarts.unsubscribe(note));
  const backend = await startBackend();
  const { state, events } = await serveForTest({ upstreams: [upstream("a", backend)] });
  await expect.poll(async () => (await state()).nodes).toMatchObject([{ status: "healthy" }]);

  await threads[0].terminate();
  const diedAt = new Date().toISOString();
  const crashes = async () => (await state()).gaps.filter(({ cause }) => cause === "crash");
  await expect.poll(async () => (await state()).nodes[0].observedAt > diedAt).toBe(true);
  await expect.poll(() => threads).toHaveLength(2);
  await expect
    .poll(async () => (await events("observation.gap")).filter(({ cause }) => cause === "crash"))
    .toHaveLength(2);
  const [gap, ...others] = await crashes();
  expect([gap.from <= diedAt, gap.to > diedAt, others]).toEqual([true, true, []]);
  expect(gap.detail).toContain("probing thread died");

  backend.close();
  await expect.poll(async () => (await state()).nodes).toMatchObject([{ status: "unhealthy" }]);
  expect((await events("node.status")).map(({ from }) => from).slice(0, 2)).toEqual([
    "unknown",
    "healthy",
  ]);
});

test("an agent probes its own site's nodes, outlives a restart of the server, and is shut out by a new token", async () => {
  const backend = await startBackend();
  const config = (token, port = 0) => ({
    server: { port, basePath: "/ops" },
    auth: { mode: "token", token: "the-server's" },
    sites: [
      { name: "eu", token },
      { name: "us", token: "us-secret" },
    ],
    upstreams: [upstream("eu", backend, "eu"), upstream("us", backend, "us")],
  });
  const first = await serveForTest(config("eu-secret"));
  const agent = startAgent(["--server", first.url, "--site", "eu", "--name", "a1"], "eu-secret\n");
  const seen = async ({ state }) => {
    const { sites, nodes } = await state();
    return [sites.map(({ agents }) => agents), nodes.map((node) => !node.stale && node.status)];
  };
  const observed = [
    [["a1"], []],
    ["healthy", false],
  ];
  await expect.poll(() => seen(first)).toEqual(observed);
  expect(new Set(backend.asked)).toEqual(new Set(["/eu"]));
  const { problems } = await first.get("health");
  expect(problems.filter(({ explainedBy }) => !explainedBy)).toMatchObject([
    { id: "site_unobserved:us", labels: { site: "us" } },
  ]);
  const headers = { authorization: "Bearer eu-secret" };
  expect((await fetch(`${first.url}/api/v1/state`, { headers })).status).toBe(401);

  await first.stop();
  const port = Number(new URL(first.url).port);
  const second = await serveForTest(config("eu-secret", port), { dir: first.dir });
  await expect.poll(() => seen(second)).toEqual(observed);

  await second.reload(config("rotated", port));
  await expect.poll(async () => (await second.state()).sites[0].agents).toEqual([]);
  agent.child.kill();
  const { code, output } = await agent.ended;
  expect([code, output]).toEqual([0, expect.stringContaining("node_modules/ws/")]);
  expect(output).not.toMatch(/node_modules\/(next|better-sqlite3)\//);
  expect(JSON.stringify([await second.events(), second.logged]) + output).not.toContain("-secret");
});

test("an agent that may not join is told why", async () => {
  const sites = [
    { name: "eu", token: "eu-secret" },
    { name: "us", token: "us-secret" },
  ];
  const { url, state } = await serveForTest({ sites });
  const run = (server, token, ...rest) =>
    startAgent(["--server", server, "--site", "eu", ...rest], token).ended;
  const told = (code, words) => ({ code, output: expect.stringContaining(words) });
  expect(await run(url, "us-secret")).toEqual(told(1, 'there is no site "eu" with that token'));
  expect(await run(url, "")).toEqual(told(2, "set WATCHGLASS_AGENT_TOKEN"));
  expect(await run(url, "eu-secret", "--deny", "10/8")).toEqual(told(2, '"10/8" in --deny must'));
  // This machine by an address that is not loopback, so nothing else is reached if the guard fails.
  const exposed = url.replace("127.0.0.1", "0.0.0.0");
  expect(await run(exposed, "eu-secret")).toEqual(told(2, "Use https, or add --allow-http"));

  const headers = {
    authorization: "Bearer eu-secret",
    ...{ [HEADERS.site]: "eu", [HEADERS.name]: "newer", [HEADERS.version]: "9.0.0" },
    [HEADERS.protocol]: PROTOCOL + 1,
  };
  const newer = new WebSocket(url + AGENT_PATH, { headers });
  const [, response] = await once(newer, "unexpected-response");
  const { detail } = JSON.parse(Buffer.concat(await response.toArray()));
  expect([response.statusCode, detail]).toEqual([426, expect.stringContaining("Watchglass 9.0.0")]);
  expect(detail).toContain(`the server is ${version}`);

  const garbled = new WebSocket(url + AGENT_PATH, {
    headers: { ...headers, [HEADERS.protocol]: PROTOCOL },
  });
  await once(garbled, "open");
  garbled.send('{"results":7}');
  await once(garbled, "close");
  await expect.poll(async () => (await state()).sites[0].agents).toEqual([]);
});
