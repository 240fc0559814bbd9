import { expect, onTestFinished, test } from "vitest";
import { io } from "socket.io-client";
import { emptyState, toSnapshot } from "@/lib/core/state";
import { LIST_ROWS } from "@/lib/protocol/page/asked";
import { applyChange, pageStateOf } from "@/lib/protocol/page/page";
import { startStream } from "@/test/start-stream";

const check = { type: "tcp", timeoutMs: 1, healthyIntervalMs: 1, unhealthyIntervalMs: 1 };
const counters = { success: 0, http: 0, tcp: 0, timeout: 0 };

/** Upstreams of ten healthy nodes, each at an address of its own. */
async function estate(upstreams) {
  const stream = await startStream();
  const { recorder } = stream;
  const addressesOf = (n) => Array.from({ length: 10 }, (_, port) => `h${n}:${port}`);
  function turn(n, from, to) {
    for (const address of addressesOf(n)) {
      const result = { upstream: `u${n}`, address, counters, reason: "probed", warning: false };
      recorder.emit({ type: "node.status", ...result, from, to });
    }
  }
  for (let n = 0; n < upstreams; n++) {
    const nodes = addressesOf(n).map((address) => ({ address, weight: 1 }));
    const routes = [{ id: `r${n}`, enabled: true }];
    recorder.emit({
      type: "upstream.configured",
      upstream: `u${n}`,
      nodes,
      check,
      notes: [],
      routes,
    });
    turn(n, "unknown", "healthy");
  }
  recorder.flush();
  return { ...stream, turn };
}

/** A client that follows the protocol to the letter, and notes what it is sent. */
async function openPage({ url }, asked = {}) {
  const socket = io(url, { transports: ["websocket"], reconnection: false, auth: { page: asked } });
  onTestFinished(() => void socket.close());
  const got = { page: [], heartbeat: [], objects: [], refused: [] };
  const page = { socket, got, state: emptyState, answers: {}, beatsOutOfStep: 0 };
  socket.onAny((name, message) => got[name].push(message));
  socket.on("page", ({ change, answers }) => {
    page.state = applyChange(page.state, change);
    Object.assign(page.answers, answers);
  });
  socket.on("heartbeat", ({ seq }) => (page.beatsOutOfStep += Number(seq !== page.state.seq)));
  await expect.poll(() => got.heartbeat.length).toBeGreaterThan(0);
  return page;
}

test("a page is sent the counts of all nodes and the rows of a few, and then only what changes", async () => {
  const stream = await estate(100);
  const page = await openPage(stream);
  expect(page.answers.verdict.answer.tallies.nodes).toMatchObject({ total: 1000, up: 1000 });
  expect(page.answers.nodeList.answer.rows).toHaveLength(LIST_ROWS);
  expect(JSON.stringify(page.got)).not.toContain("h99:9");

  for (let n = 70; n < 100; n++) stream.turn(n, "healthy", "unhealthy");
  stream.recorder.emit({ type: "upstream.removed", upstream: "u50" });
  stream.write();
  await expect.poll(() => page.state.seq).toBe(stream.recorder.withPending().seq);

  const { change, answers, events } = page.got.page.find(
    (each) => each.change.seq === page.state.seq,
  );
  expect(answers.verdict.answer.headline).toMatch(/^30 upstreams have no healthy node/);
  expect(Object.keys(change.tables)).toEqual(["watches", "upstreams"]);
  expect(answers).not.toHaveProperty("fleet");
  expect(events.filter(({ type }) => type === "node.status")).toHaveLength(99);
  const timeless = (state) => ({ ...toSnapshot(state), at: undefined });
  expect(timeless(page.state)).toEqual(timeless(pageStateOf(stream.recorder.committed())));
});

test("a heartbeat comes after the update that it vouches for, however busy the estate", async () => {
  const stream = await estate(30);
  const page = await openPage(stream);
  const writing = setInterval(stream.write, 5);
  onTestFinished(() => clearInterval(writing));
  await expect
    .poll(() => {
      page.socket.emit("follow", { watches: ["w"] });
      return Math.min(page.got.heartbeat.length, page.got.objects.length);
    })
    .toBeGreaterThan(5);
  expect(page.beatsOutOfStep).toBe(0);
});

test("an answer is kept current while it is asked for, and taken back when it is not", async () => {
  const stream = await estate(1);
  const page = await openPage(stream, { node: { key: "u0@h0:3" } });
  expect(page.answers.node.answer.node.status).toBe("healthy");
  stream.turn(0, "healthy", "unhealthy");
  await expect.poll(() => page.answers.node.answer.node.status).toBe("unhealthy");

  page.socket.emit("ask", { found: { q: "r0 :3" } });
  await expect.poll(() => page.answers.found?.answer.count).toBe(1);
  expect(page.answers.node).toBeNull();
});

test("a question that makes no sense is refused with the reason, and the page goes on", async () => {
  const page = await openPage(await estate(1), { found: { q: 7 } });
  expect(page.got.refused).toEqual([expect.stringMatching(/expected string[^]*found\.q/)]);
  expect(page.answers.verdict.answer.tallies.nodes.up).toBe(10);
});
