import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { stopAfterTest } from "@/test/stop-after-test";
import { startFaultProxy } from "./fault-proxy";
import { freePort, listenOnFreePort } from "./free-port";

async function echoServer(label = "") {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket);
    socket.on("data", (data) => socket.write(label + data)).on("error", () => undefined);
  });
  onTestFinished(() => void server.close());
  return { port: await listenOnFreePort(server), sockets };
}

function dial({ port }) {
  const socket = connect(port, "127.0.0.1");
  const peer = { heard: "", ending: undefined, socket };
  socket.on("data", (data) => (peer.heard += data));
  socket.on("end", () => (peer.ending ??= "FIN"));
  socket.on("error", (error) => (peer.ending ??= error.code));
  onTestFinished(() => void socket.destroy());
  return peer;
}

async function talk(proxy, answer = "hello") {
  const peer = dial(proxy);
  peer.socket.write("hello");
  await expect.poll(() => peer.heard).toBe(answer);
  return peer;
}

async function setUp() {
  const target = await echoServer();
  return { target, proxy: await stopAfterTest(startFaultProxy(target.port)) };
}

test("a cut resets open and new connections until it is healed", async () => {
  const { proxy } = await setUp();
  const before = await talk(proxy);
  proxy.cut();
  const during = dial(proxy);
  await expect.poll(() => [before.ending, during.ending]).toEqual(["ECONNRESET", "ECONNRESET"]);
  proxy.heal();
  await talk(proxy);
  expect([proxy.accepted, proxy.open]).toEqual([3, 1]);
});

test("silenced connections hear nothing, not even their server's death, and stay dark after a heal", async () => {
  const { proxy, target } = await setUp();
  const before = await talk(proxy);
  proxy.silence();
  const during = dial(proxy);
  await expect.poll(() => proxy.open).toBe(2);
  target.sockets[0].end("last words");
  proxy.heal();
  for (const { socket } of [before, during]) socket.write("anyone?");

  await talk(proxy);
  expect(before).toMatchObject({ heard: "hello", ending: undefined });
  expect(during).toMatchObject({ heard: "", ending: undefined });

  before.socket.destroy();
  await expect.poll(() => proxy.open).toBe(2);
});

test("a client that has its last word after its server has gone is no longer open", async () => {
  const { proxy, target } = await setUp();
  const socket = connect({ port: proxy.port, host: "127.0.0.1", allowHalfOpen: true }).resume();
  onTestFinished(() => void socket.destroy());
  socket.on("end", () => socket.end("goodbye"));
  await expect.poll(() => target.sockets).toHaveLength(1);
  target.sockets[0].end();
  await expect.poll(() => proxy.open).toBe(0);
});

test("cutAfter lets exactly that many more bytes through on each connection", async () => {
  const { proxy } = await setUp();
  const before = await talk(proxy);
  proxy.cutAfter(3);
  const during = dial(proxy);
  for (const { socket } of [before, during]) socket.write("abcdef");
  await expect.poll(() => before.ending && during.ending).toBeDefined();
  expect([before.heard, during.heard]).toEqual(["helloabc", "abc"]);
  proxy.heal();
  await talk(proxy);
});

test("a server's close is passed on, a dead target resets, and a new target takes new connections", async () => {
  const { proxy, target } = await setUp();
  const first = await talk(proxy);
  proxy.retarget(await freePort());
  const second = dial(proxy);
  target.sockets[0].end();
  await expect.poll(() => [first.ending, second.ending]).toEqual(["FIN", "ECONNRESET"]);
  proxy.retarget((await echoServer("b:")).port);
  await talk(proxy, "b:hello");
});
