import { join } from "node:path";
import { expect, test } from "vitest";
import { startBackend } from "@/lab/backend";
import { startEtcd } from "@/lab/etcd";
import { healthOf } from "@/lib/core/health";
import { reduce } from "@/lib/core/reduce";
import { fromSnapshot } from "@/lib/core/state";
import { cardViews } from "@/lib/model/card";
import { ask, askSocket } from "@/test/ask";
import { scratchForTest } from "@/test/scratch-for-test";
import { serveForTest } from "@/test/serve-for-test";
import { stopAfterTest } from "@/test/stop-after-test";

const token = "a-token-that-nobody-would-guess";
const editor = { authorization: `Bearer ${token}` };
const active = { healthy: { interval: 0.1 }, unhealthy: { interval: 0.1 } };
const upstream = (name, { address }) =>
  JSON.stringify({ name, nodes: { [address]: 1 }, checks: { active } });

/** Folds a card's stream to the letter of the protocol, and keeps every message. */
async function openCard(server, query, headers) {
  const socket = await askSocket(server, headers, { query, transports: ["websocket"] });
  const card = { socket, state: fromSnapshot(socket.snapshot), got: socket.heard, beats: [] };
  function hear(name, message) {
    if (name === "snapshot") card.state = fromSnapshot(message);
    if (name === "batch") {
      expect(message.after).toBe(card.state.seq);
      card.state = reduce(card.state, message.events);
    }
    if (name === "heartbeat") {
      expect(message.seq).toBe(card.state.seq);
      card.beats.push(message);
    }
  }
  for (const [name, message] of socket.heard) hear(name, message);
  socket.onAny(hear);
  card.nodes = () => [...card.state.nodes.values()];
  return card;
}

test("a token's card follows its own things, and nothing else reaches it by any way", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const [ours, theirs] = [await stopAfterTest(startBackend()), await stopAfterTest(startBackend())];
  await etcd.put("/apisix/upstreams/1", upstream("shop", ours));
  await etcd.put("/apisix/upstreams/hidden", upstream("hidden", theirs));
  await etcd.put("/apisix/routes/hidden", JSON.stringify({ uri: "/hidden", upstream_id: 1 }));
  const dir = scratchForTest();
  const kubeconfig = join(dir, "hidden.kubeconfig");
  const endpoints = [etcd.url];
  const config = {
    auth: { mode: "token", token },
    etcd: [
      { name: "gw", endpoints },
      { name: "shop-keys", endpoints, prefix: "/keys/" },
      { name: "hidden-keys", endpoints, prefix: "/hidden/" },
    ],
    clusters: ["shop", "hidden"].map((name) => ({
      name,
      kubeconfig,
      watch: [{ resource: "nodes" }],
    })),
  };
  const server = await serveForTest(config, { dir });

  const cards = {};
  for (const view of cardViews) {
    const body = { label: view, card: { view, q: "shop" }, lifetime: "1h" };
    const minted = (await ask(server, "POST /api/v1/embed-tokens", { body, ...editor })).body;
    // The token's filter wins over the one that is asked for.
    cards[view] = await openCard(server, { token: minted.token, card: "overview", q: "hidden" });
    cards[view].token = minted.token;
  }
  const keys = [`gw/upstreams/1@${ours.address}`, `gw/upstreams/hidden@${theirs.address}`];
  const everything = {
    watches: ["gw", "shop-keys", "hidden-keys"],
    nodes: keys,
    series: [`node-latency:${keys[1]}`, "watch-revision:hidden-keys"],
  };
  for (const { socket } of Object.values(cards)) socket.emit("follow", everything);
  const { upstreams, watches, clusters } = cards;
  await expect.poll(() => upstreams.beats.at(-1)?.nodes).toMatchObject([{ key: keys[0] }]);
  await expect.poll(() => watches.state.watches.get("shop-keys")?.status).toBe("live");
  await expect.poll(() => clusters.state.clusters.get("shop")?.observed).toBeDefined();

  const note = { text: "hidden note", author: "hidden", from: (await server.state()).at };
  expect((await ask(server, "POST /api/v1/notes", { body: note, ...editor })).status).toBe(201);
  await etcd.put("/keys/hidden", "{}");
  await etcd.put("/hidden/1", "{}");
  ours.status = theirs.status = 503;
  await expect.poll(upstreams.nodes).toMatchObject([{ status: "unhealthy", configStale: false }]);
  await expect.poll(() => watches.state.watches.get("shop-keys").objects).toBe(1);
  await etcd.put("/apisix/upstreams/2", upstream("shop too", ours));
  await expect.poll(upstreams.nodes).toHaveLength(2);

  await etcd.kill();
  await expect.poll(upstreams.nodes).toMatchObject([{ configStale: true }, { configStale: true }]);
  expect(upstreams.state.watches.size).toBe(0);

  const timelineOf = (card) =>
    ask(server, `GET /api/v1/card/timeline?token=${card.token}&q=hidden`);
  const timeline = await timelineOf(cards.timeline);
  expect(timeline.body.lanes.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual([
    "clusters shop",
    "nodes shop",
    "nodes shop too",
    "watches shop-keys",
    "watches shop/nodes",
  ]);
  expect((await timelineOf(watches)).status).toBe(403);

  const sent = JSON.stringify([timeline.body, Object.values(cards).map(({ got }) => got)]);
  const full = JSON.stringify(await server.state());
  for (const secret of ["hidden", theirs.address, dir, '"gw"']) {
    expect(full).toContain(secret);
    expect(sent).not.toContain(secret);
  }
});

test("a token for team=shop sees nothing of team=workshop, and follows a change of labels", async () => {
  const etcd = await stopAfterTest(startEtcd());
  const [ours, theirs] = [await stopAfterTest(startBackend()), await stopAfterTest(startBackend())];
  ours.status = theirs.status = 503;
  const put = (id, backend, team) =>
    etcd.put(
      `/apisix/upstreams/${id}`,
      JSON.stringify({ ...JSON.parse(upstream(id, backend)), labels: { team } }),
    );
  await put("shop", ours, "shop");
  await put("workshop", theirs, "workshop");
  await put("workshop-gone", theirs, "workshop");
  for (const id of ["shop", "workshop"]) {
    await etcd.put(`/apisix/routes/${id}`, JSON.stringify({ uri: `/${id}`, upstream_id: id }));
  }
  const server = await serveForTest({
    auth: { mode: "token", token },
    etcd: [{ name: "gw", endpoints: [etcd.url], labelsFrom: ["team"] }],
    clusters: ["shop", "workshop"].map((team) => ({
      name: team,
      kubeconfig: "absent.kubeconfig",
      labels: { team },
      watch: [{ resource: "nodes" }],
    })),
  });
  const cards = {};
  for (const view of cardViews) {
    const body = { label: view, card: { view, labels: { team: "shop" } }, lifetime: "1h" };
    const minted = (await ask(server, "POST /api/v1/embed-tokens", { body, ...editor })).body;
    const query = { token: minted.token, card: view, labels: "team=workshop" };
    cards[view] = Object.assign(await openCard(server, query), minted);
  }
  const problems = async () => (await server.get("health")).problems.map(({ id }) => id).join();
  await expect.poll(problems).toMatch(/upstream_down:gw\/upstreams\/workshop/);
  await etcd.delete("/apisix/upstreams/workshop-gone");
  await put("workshop-new", theirs, "workshop");
  await put("shop-too", ours, "shop");
  const { overview, upstreams, timeline } = cards;
  await expect
    .poll(overview.nodes)
    .toMatchObject([{ status: "unhealthy" }, { status: "unhealthy" }]);
  expect(healthOf(overview.state).tone).toBe("bad");

  const lanes = await ask(server, `GET /api/v1/card/timeline?token=${timeline.token}&labels=`);
  expect(lanes.body.lanes.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual([
    "clusters shop",
    "nodes shop",
    "nodes shop-too",
    "watches shop/nodes",
  ]);

  await put("shop-too", ours, "other");
  await expect.poll(upstreams.nodes).toHaveLength(1);
  await etcd.kill();
  await expect.poll(upstreams.nodes).toMatchObject([{ configStale: true }]);

  const seen = Object.values(cards).map(({ got, state }) => [got, healthOf(state)]);
  for (const secret of ["workshop", theirs.address, '"gw"']) {
    expect(JSON.stringify(await server.state())).toContain(secret);
    expect(JSON.stringify([lanes.body, seen])).not.toContain(secret);
  }
});

test("a caller with no token names its card, and a wrong one is refused", async () => {
  const upstreams = ["shop", "other"].map((id) => ({
    id,
    labels: { team: id },
    nodes: { "127.0.0.1:1": 1 },
  }));
  const server = await serveForTest({ upstreams });
  const card = await openCard(server, { card: "upstreams", q: "SHOP" });
  await expect.poll(card.nodes).toMatchObject([{ upstream: "static/shop" }]);
  const labelled = await openCard(server, { card: "upstreams", labels: "team=other" });
  await expect.poll(labelled.nodes).toMatchObject([{ upstream: "static/other" }]);

  expect(
    await askSocket(server, {}, { query: { card: "upstreams", labels: "team" } }),
  ).toBeUndefined();
  expect((await ask(server, "GET /api/v1/card/timeline?labels=team!=a")).body.detail).toContain(
    "labels must be up to 32 names with one exact value each",
  );
  expect(await askSocket(server, {}, { query: { card: "lab" } })).toBeUndefined();
  expect((await ask(server, "GET /api/v1/card/timeline?range=1y")).body.detail).toBe(
    "range must be one of 1m, 5m, 15m, 1h, 6h, 24h, 7d",
  );
});
