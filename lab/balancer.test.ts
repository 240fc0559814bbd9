import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { stopAfterTest } from "@/test/stop-after-test";
import { startBalancer } from "./balancer";
import { listenOnFreePort, loopback } from "./free-port";

/** Answers whatever it is sent with its name. */
async function startReplica(name) {
  const server = createServer((socket) =>
    socket.on("error", () => socket.destroy()).on("data", () => socket.write(name)),
  );
  const replica = {
    port: await listenOnFreePort(server),
    status: 200,
    request: async () => ({ status: replica.status, body: "" }),
    stop: () => void server.close(),
  };
  return replica;
}

async function start() {
  const a = await stopAfterTest(startReplica("a"));
  const b = await stopAfterTest(startReplica("b"));
  const balancer = await stopAfterTest(startBalancer([a, b]));
  function open() {
    const socket = connect(balancer.port, loopback);
    onTestFinished(() => void socket.destroy());
    return async () => (socket.write("?"), String(await once(socket, "data")));
  }
  async function nextFour() {
    let names = "";
    while (names.length < 4) names += await open()();
    return names;
  }
  async function answer(replica, status) {
    replica.status = status;
    await expect
      .poll(() => balancer.isInService(replica), { timeout: 10_000 })
      .toBe(status === 200);
  }
  return { a, b, balancer, open, nextFour, answer };
}

test("new connections take turns among the replicas that pass, and an open one stays", async () => {
  const { a, open, nextFour, answer } = await start();
  expect(await nextFour()).toBe("abab");
  const keptAlive = open();
  expect(await keptAlive()).toBe("a");
  await answer(a, 500);
  expect([await nextFour(), await keptAlive()]).toEqual(["bbbb", "a"]);
  await answer(a, 200);
  expect(await nextFour()).toBe("baba");
});

test("while no replica passes, all of them get connections", async () => {
  const { a, b, nextFour, answer } = await start();
  await Promise.all([answer(a, 500), answer(b, 500)]);
  expect(await nextFour()).toBe("abab");
});

test("a replica that refuses connections is passed over before its check has failed", async () => {
  const { a, nextFour } = await start();
  a.stop();
  expect(await nextFour()).toBe("bbbb");
});

test("steering sends connections to a failing replica, and ends with its work", async () => {
  const { a, balancer, nextFour, answer } = await start();
  await answer(a, 500);
  expect(await balancer.steering(a, nextFour)).toBe("aaaa");
  await expect(balancer.steering(a, () => Promise.reject(new Error("no")))).rejects.toThrow("no");
  expect(await nextFour()).toBe("bbbb");
});
