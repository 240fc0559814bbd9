import { randomBytes } from "node:crypto";
import { io } from "socket.io-client";
import { expect, onTestFinished, test, vi } from "vitest";
import { reduce } from "@/lib/core/reduce";
import { fromSnapshot, toSnapshot } from "@/lib/core/state";
import { startStream as startBareStream } from "@/test/start-stream";
import { MAX_RESUME_EVENTS } from "./attach-stream";
import { MAX_BACKLOG_BYTES } from "./pacing";

async function startStream() {
  const stream = await startBareStream();
  return {
    ...stream,
    browser: (options = {}) => openBrowser(stream.url, stream.recorder, options),
  };
}

/** A client that follows the protocol to the letter, and notes what it is sent. */
async function openBrowser(url, recorder, options) {
  const browser = {
    state: undefined,
    got: { snapshot: [], batch: [], objects: [], heartbeat: [], refused: [] },
  };
  const socket = io(url, {
    transports: ["websocket"],
    reconnection: false,
    auth: (send) =>
      send({ resume: browser.state && { run: browser.state.run.id, seq: browser.state.seq } }),
    ...options,
  });
  onTestFinished(() => void socket.close());
  socket.onAny((name, message) => browser.got[name].push(message));
  socket.on("snapshot", (snapshot) => (browser.state = fromSnapshot(snapshot)));
  socket.on("batch", ({ after, events }) => {
    expect(after).toBe(browser.state.seq);
    browser.state = reduce(browser.state, events);
  });
  const timeless = (state) => state && { ...toSnapshot(state), at: undefined };
  const inStep = () =>
    expect.poll(() => timeless(browser.state)).toEqual(timeless(recorder.withPending()));
  await inStep();
  return Object.assign(browser, { socket, inStep });
}

test("an event is committed before it is sent", async () => {
  const { journal, recorder, write } = await startStream();
  const committed = [];
  recorder.subscribe((events, after) =>
    committed.push([journal.read({ after, limit: 99 }), events]),
  );
  write();
  await expect.poll(() => committed.length).toBe(1);
  expect(committed[0][0]).toEqual(committed[0][1]);
});

test("object changes go in full only to a browser that follows their watch", async () => {
  const { write, browser } = await startStream();
  const [looking, away] = [await browser(), await browser()];
  looking.socket.emit("follow", { watches: ["w"], series: ["watch-changes:w"] });
  await expect.poll(() => looking.got.heartbeat.at(-1)?.series.length).toBe(1);

  for (const key of ["/a", "/b", "/c"]) write(key);
  await Promise.all([looking.inStep(), away.inStep()]);
  await expect
    .poll(() => looking.got.objects.flat().map(({ key }) => key))
    .toEqual(["/a", "/b", "/c"]);
  expect(JSON.stringify(away.got)).not.toMatch(/shown|"\/a"/);
  expect(away.state.watches.get("w")).toMatchObject({ objects: 3, revision: "3" });
});

test("a replica that falls behind while it makes a snapshot closes the socket, and sends nothing", async () => {
  const { url, recorder } = await startStream();
  const state = recorder.current();
  vi.spyOn(recorder, "current").mockImplementation(() => {
    vi.spyOn(recorder, "staleGap").mockReturnValue({ cause: "unrecorded" });
    return state;
  });
  const socket = io(url, { transports: ["websocket"], reconnection: false });
  onTestFinished(() => void socket.close());
  const got = [];
  socket.onAny((name) => got.push(name));
  await new Promise((resolve) => socket.once("disconnect", resolve));
  expect(got).toEqual([]);
});

test("a `follow` that makes no sense is refused with the reason", async () => {
  const { socket, got } = await (await startStream()).browser();
  socket.emit("follow", { watches: "w" });
  await expect
    .poll(() => got.refused)
    .toEqual([expect.stringMatching(/expected array[^]*watches/)]);
});

test.each([
  ["a short absence gets the rest", 1, ({ write }) => write()],
  [
    "a long absence gets a snapshot",
    2,
    ({ write }) => Array.from({ length: MAX_RESUME_EVENTS + 1 }, () => write()),
  ],
  [
    "a journal that cannot be read gives way to a snapshot",
    2,
    ({ journal, write }) => {
      write();
      vi.spyOn(journal, "read").mockImplementation(() => {
        throw new Error("disk I/O error");
      });
    },
  ],
  ["another run gets a snapshot", 2, (_server, { state }) => (state.run.id = "another")],
])("after a reconnect, %s", async (_title, snapshots, meanwhile) => {
  const server = await startStream();
  const browser = await server.browser();
  browser.socket.disconnect();
  meanwhile(server, browser);
  await server.recorder.whenCommitted();
  browser.socket.connect();
  await browser.inStep();
  server.write();
  await browser.inStep();
  expect(browser.got.snapshot).toHaveLength(snapshots);
});

test("while the journal fails the live view goes on and says so, and the hole is recorded", async () => {
  const { journal, recorder, write, browser } = await startStream();
  const [present, absent] = [await browser(), await browser()];
  absent.socket.disconnect();
  const failing = vi.spyOn(journal, "append").mockImplementation(() => {
    throw new Error("database or disk is full");
  });

  write();
  await expect
    .poll(() => present.state.run.recordingStopped?.error)
    .toBe("database or disk is full");
  expect(present.state.watches.get("w").objects).toBe(1);
  failing.mockRestore();
  write();
  await expect.poll(() => present.state.run.recordingStopped).toBeUndefined();
  expect(recorder.history().read({ types: ["observation.gap"], limit: 9 })).toMatchObject([
    { cause: "unrecorded" },
  ]);

  absent.socket.connect();
  await absent.inStep();
  expect(absent.got.snapshot).toHaveLength(2);
});

test("browsers that come in a crowd share snapshots, and none is sent anything before its own", async () => {
  const { recorder, write, browser } = await startStream();
  const current = recorder.current.bind(recorder);
  const slowSnapshots = vi.spyOn(recorder, "current").mockImplementation(() => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    return current();
  });
  const crowd = await Promise.all(Array.from({ length: 20 }, () => browser()));
  expect(slowSnapshots.mock.calls.length).toBeLessThan(10);

  const late = crowd[0];
  const names = [];
  late.socket.disconnect().onAny((name) => names.push(name));
  late.state = undefined;
  late.socket.connect().emit("follow", { watches: ["w"] });
  write();
  await Promise.all(crowd.map(({ inStep }) => inStep()));
  expect(names[0]).toBe("snapshot");
  await expect.poll(() => (write(), names)).toContain("objects");
});

test.each([
  ["that can inflate gets them compressed", {}, true],
  ["that cannot gets them plain", { perMessageDeflate: false }, false],
  ["with a small window gets them plain", { perMessageDeflate: { serverMaxWindowBits: 9 } }, false],
])("of large messages, a browser %s", async (_title, options, isCompressed) => {
  const { write, browser } = await startStream();
  const { socket, got, inStep } = await browser(options);
  // Their compressed lengths take each of a frame's three forms.
  const keys = [0, 500, 100_000].map((bytes) => randomBytes(bytes).toString("hex"));
  const padded = keys.map((key) => key + "é".repeat(key.length + 1000));
  socket.emit("follow", { watches: ["w"], series: ["watch-changes:w"] });
  await expect.poll(() => got.heartbeat.at(-1)?.series.length).toBe(1);
  for (const key of padded) {
    write(key);
    await inStep();
  }
  await expect.poll(() => got.objects.flat().map(({ key }) => key)).toEqual(padded);
  const { bytesRead } = socket.io.engine.transport.ws._socket;
  expect(bytesRead < JSON.stringify(got).length / 2).toBe(isCompressed);
});

test("a snapshot that is larger than the backlog limit gets through", async () => {
  const { recorder, logged, write, browser } = await startStream();
  const target = "/".padEnd(2 * MAX_BACKLOG_BYTES, "k");
  recorder.emit({ type: "watch.added", watch: "big", kind: "etcd", target, silenceLimitMs: 1 });
  const { inStep } = await browser();
  write();
  await inStep();
  expect(logged).toEqual([]);
});

test("a browser that stops reading is dropped, and ends with the server's state", async () => {
  const { recorder, logged, write, browser } = await startStream();
  const [slow, quick] = [await browser({ perMessageDeflate: false }), await browser()];
  const link = slow.socket.io.engine.transport.ws;
  link.pause();

  for (let sent = 0; sent < 80; sent++) {
    write("/".padEnd(250_000, "k"));
    recorder.flush();
    const { seq } = recorder.committed();
    await expect.poll(() => quick.state.seq, { interval: 1 }).toBe(seq);
  }
  await expect.poll(() => logged).toEqual([expect.stringContaining("dropped a slow browser")]);

  write();
  link.resume();
  await expect.poll(() => slow.socket.connected).toBe(false);
  slow.socket.connect();
  await slow.inStep();
  expect(quick.got.snapshot).toHaveLength(1);
});
