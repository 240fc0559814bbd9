import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { Worker } from "node:worker_threads";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen, rawBackend, startProber } from "@/test/probe-harness";
import { createAuthority } from "@/lab/certificates";
import { Dialer } from "./dialer";

const ok = "HTTP/1.1 200 OK\r\n\r\n";
const request = "GET / HTTP/1.1\r\n\r\n";

/** Makes one probe, and checks that it leaves no socket open. */
async function probe({ port }, target = {}, ca = undefined) {
  const dialer = new Dialer(ca);
  const full = { host: "127.0.0.1", port, timeoutMs: 10_000, request, ...target };
  const result = await dialer.probe(full, "127.0.0.1", new AbortController().signal);
  await expect.poll(() => dialer.openSockets).toBe(0);
  return result;
}

function repeat(socket, ms, action) {
  const timer = setInterval(action, ms);
  socket.on("close", () => clearInterval(timer));
}

describe("against APISIX's own checker", () => {
  const replies = readFileSync("test/data/checker-replies.jsonl", "utf8").trim().split("\n");

  test.each(replies)("%s", async (line) => {
    const { reply, then, counts_as } = JSON.parse(line);
    const backend = await rawBackend((socket) =>
      then === "close" ? socket.end(reply) : socket.write(reply),
    );
    const { configure, reporter } = startProber();
    const timeout = counts_as === "timeout_failure" ? 0.3 : 10;
    configure({ id: "a", nodes: { [backend.address]: 1 }, checks: { active: { timeout } } });

    await expect.poll(() => reporter.ofType("node.status")).not.toEqual([]);
    const [{ counters, warning }] = reporter.ofType("node.status");
    const failed = Object.keys(counters).find((counter) => counters[counter] > 0);
    expect(failed ? `${failed}_failure` : warning ? "ignored" : "success").toBe(counts_as);
  });
});

test("a tcp check connects and sends nothing", async () => {
  let received;
  const backend = await listen(createServer((socket) => (received = socket.toArray())));
  expect(await probe(backend, { request: undefined })).toEqual({ kind: "connected" });
  await expect.poll(() => received).toEqual([]);
});

test("a socket that is used again carries nothing over from its last connection", async () => {
  const closed = await listen(createServer());
  const answering = (reply) => rawBackend((socket) => socket.write(reply));
  const cases = [
    [await answering(ok + "HTTP/1.1 500 Unread\r\n".repeat(2000)), { status: 200 }],
    [await rawBackend((socket) => socket.end("HTTP/1.1 503 Busy\r\n")), { status: 503 }],
    [await answering(ok), { kind: "connected" }, { request: undefined }],
    [await rawBackend((socket) => socket.end("HTTP/1.1 2")), { kind: "tcp" }],
    [closed, { reason: "connection refused" }],
  ];
  closed.close();
  const dialer = new Dialer();
  for (const pair of cases.flatMap((first) => cases.map((second) => [first, second]))) {
    for (const [{ port }, expected, target] of pair) {
      const full = { host: "127.0.0.1", port, timeoutMs: 10_000, request, ...target };
      const result = await dialer.probe(full, "127.0.0.1", new AbortController().signal);
      expect(result).toMatchObject(expected);
      await expect.poll(() => dialer.openSockets, { interval: 1 }).toBe(0);
    }
  }
});

test("a closed port is refused", async () => {
  const backend = await listen(createServer());
  backend.close();
  expect(await probe(backend)).toMatchObject({ kind: "tcp", reason: "connection refused" });
});

test("a port whose backlog is full is a timeout", async () => {
  const deaf = new Worker(
    `const server = require("node:net").createServer();
     server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
       require("node:worker_threads").parentPort.postMessage(server.address().port);
       Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
     });`,
    { eval: true },
  );
  const [port] = await once(deaf, "message");
  const fillers = Array.from({ length: 4 }, () => connect(port, "127.0.0.1"));
  onTestFinished(async () => {
    for (const socket of fillers) socket.destroy();
    await deaf.terminate();
  });
  const result = await probe({ port }, { timeoutMs: 200 });
  expect(result).toEqual({
    kind: "timeout",
    reason: "no connection within 0.2 s",
    unreached: true,
  });
});

test.each(["resetAndDestroy", "end"])(
  "a backend that hangs up with %s gives one reason",
  async (how) => {
    expect(await probe(await rawBackend((socket) => socket[how]()))).toMatchObject({
      kind: "tcp",
      reason: "connection closed without an answer",
    });
  },
);

test.each([
  ["after its status line", ok, { kind: "status", status: 200 }],
  ["without a newline", "HTTP/1.1 200 ", { kind: "http", reason: "status line too long" }],
])("a backend that streams for ever %s is cut off", async (_name, head, expected) => {
  const backend = await rawBackend((socket) => {
    socket.write(head);
    repeat(socket, 1, () => socket.write("x".repeat(3000)));
  });
  expect(await probe(backend)).toEqual(expected);
  await expect.poll(() => backend.sockets.size).toBe(0);
});

test("the timeout is for each read, so a slow status line still counts", async () => {
  const backend = await rawBackend((socket) => {
    const bytes = [..."HTTP/1.1 200 OK\r\n"];
    repeat(socket, 50, () => socket.write(bytes.shift() ?? ""));
  });
  expect(await probe(backend, { timeoutMs: 600 })).toEqual({ kind: "status", status: 200 });
});

test("a backend that drips for ever is given five timeouts", async () => {
  const backend = await rawBackend((socket) => repeat(socket, 10, () => socket.write("x")));
  const result = await probe(backend, { timeoutMs: 300 });
  expect(result).toEqual({ kind: "timeout", reason: "no full answer within 1.5 s" });
});

test("an answer that came in time counts, though the timer fires before it is read", async () => {
  const backend = await rawBackend((socket) => {
    socket.write(ok);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
  });
  expect(await probe(backend, { timeoutMs: 500 })).toEqual({ kind: "status", status: 200 });
});

describe("over TLS", async () => {
  const authority = await createAuthority();
  const stranger = await createAuthority("Another CA");
  const names = ["api.test", "127.0.0.1"];
  const good = await authority.issueServer({ names });
  const tls = { name: "api.test", verify: true };

  async function tlsBackend(pair) {
    const asked = [];
    const server = createTlsServer(pair, (socket) => {
      asked.push(socket.servername);
      socket.on("error", () => undefined).once("data", () => socket.end(ok));
    });
    return { ...(await listen(server)), asked };
  }

  test.each([
    ["api.test", "api.test"],
    ["127.0.0.1", false],
  ])("a good certificate for %s passes, with SNI %s", async (name, sni) => {
    const backend = await tlsBackend(good);
    const result = await probe(backend, { tls: { name, verify: true } }, authority.cert);
    expect([result, backend.asked]).toEqual([{ kind: "status", status: 200 }, [sni]]);
  });

  test.each([
    [
      "certificate expired",
      await authority.issueServer({ names, notAfter: new Date(Date.now() - 60_000) }),
    ],
    [
      "certificate name mismatch",
      await authority.issueServer({ names: ["other.test", "127.0.0.1"] }),
    ],
    ["certificate not trusted", await stranger.issueServer({ names })],
    ["certificate self-signed", await selfSigned()],
  ])("%s is a TCP failure, unless verification is off", async (reason, pair) => {
    const backend = await tlsBackend(pair);
    expect(await probe(backend, { tls }, authority.cert)).toMatchObject({ kind: "tcp", reason });
    const unverified = await probe(backend, { tls: { ...tls, verify: false } }, authority.cert);
    expect(unverified).toEqual({ kind: "status", status: 200 });
  });

  test("a plain HTTP port is a TCP failure", async () => {
    const backend = await rawBackend((socket) => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"));
    expect(await probe(backend, { tls })).toMatchObject({
      kind: "tcp",
      reason: "reply is not TLS",
    });
  });

  test("a handshake that times out is a TCP failure, as the gateway counts it", async () => {
    const result = await probe(await rawBackend(() => undefined), { tls, timeoutMs: 300 });
    expect(result).toEqual({ kind: "tcp", reason: "no TLS handshake within 0.3 s" });
  });
});

async function selfSigned() {
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const { X509CertificateGenerator, PemConverter } = await import("@peculiar/x509");
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: "CN=api.test",
    keys,
    signingAlgorithm: algorithm,
  });
  const key = await crypto.subtle.exportKey("pkcs8", keys.privateKey);
  return { cert: certificate.toString("pem"), key: PemConverter.encode(key, "PRIVATE KEY") };
}
