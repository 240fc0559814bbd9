import { json } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { behindProxy } from "@/test/behind-proxy";
import { startReceiver } from "@/test/start-receiver";
import { stopAfterTest } from "@/test/stop-after-test";
import { send } from "./send";

const { signal } = new AbortController();

test("a redirect is a failure, and is not followed", async () => {
  const receiver = await stopAfterTest(startReceiver());
  receiver.answer = { status: 307, headers: { location: `${receiver.url}/elsewhere` } };
  const failure = await send({ url: receiver.url, body: {} }, signal);
  expect(failure.error).toBe("it answered HTTP 307, a redirect, which is not followed");
  expect(receiver.requests).toHaveLength(1);
});

test.each([
  ["120", 120_000],
  ["Fri, 01 Jan 2100 00:00:00 GMT", 3_600_000],
  ["soon", undefined],
])("Retry-After: %s is a wait of %s ms", async (header, retryAfterMs) => {
  const receiver = await stopAfterTest(startReceiver());
  receiver.answer = { status: 429, headers: { "retry-after": header } };
  expect(await send({ url: receiver.url }, signal)).toMatchObject({ status: 429, retryAfterMs });
});

test("a refused connection is named without its address", async () => {
  const receiver = await startReceiver();
  await receiver.stop();
  expect(await send({ url: receiver.url }, signal)).toEqual({ error: "connection refused" });
});

test("https:// to a receiver that speaks plain HTTP says so", async () => {
  const { url } = await stopAfterTest(startReceiver());
  const { error } = await send({ url: url.replace("http:", "https:") }, signal);
  expect(error).toBe("the TLS handshake failed: it may speak plain http://");
});

test.each([
  ["Slack", "channel_is_archived", ": channel_is_archived"],
  [
    "PagerDuty",
    '{"status":"invalid event","message":"Event object is invalid","errors":["x"]}',
    ": Event object is invalid",
  ],
  ["a plain answer", "Invalid routing key\n", ": Invalid routing key"],
  [
    "a Teams workflow",
    '{"error":{"code":"WorkflowTriggerIsNotEnabled","message":"Run \'7f3\' failed"}}',
    ": WorkflowTriggerIsNotEnabled",
  ],
  ["Alertmanager", '"start time must be before end time"', ": start time must be before end time"],
  ["an echo of our token", "Unknown token swordfish", ": Unknown token …"],
  ["an echo of our path", "Cannot POST /hooks/T0/s3cret", ""],
  ["a page", "<html>Bad request</html>", ""],
])("of the error of %s, only plain words are shown", async (_, body, words) => {
  const receiver = await stopAfterTest(startReceiver());
  receiver.answer = { status: 400, body };
  const message = { url: receiver.url, headers: { authorization: "Bearer swordfish" }, body: {} };
  expect((await send(message, signal)).error).toBe(`it answered HTTP 400${words}`);
});

describe("with HTTPS_PROXY", () => {
  async function start() {
    const bodies = [];
    const { port, ...proxy } = await behindProxy("hooks.test", async (request, response) => {
      bodies.push(await json(request));
      response.end();
    });
    const post = () => send({ url: `https://hooks.test:${port}/`, body: { n: 1 } }, signal);
    return { post, bodies, port, ...proxy };
  }

  test("a delivery goes through a tunnel, unless NO_PROXY covers its host", async () => {
    const { post, bodies, tunnels, port } = await start();
    expect(await post()).toBeUndefined();
    vi.stubEnv("NO_PROXY", "example.com, .test");
    expect(await post()).toBeUndefined();
    expect([bodies, tunnels]).toEqual([[{ n: 1 }, { n: 1 }], [`hooks.test:${port}`]]);
  });

  test("a proxy that refuses, or is misspelt, is named as the cause", async () => {
    const { post, address } = await start();
    vi.stubEnv("HTTPS_PROXY", address);
    expect((await post()).error).toBe("the tunnel was refused with HTTP 407, by way of the proxy");
    vi.stubEnv("HTTPS_PROXY", `htp://me:s3cret@${address}`);
    expect((await post()).error).toBe("HTTPS_PROXY is not an http://, https:// or socks5:// URL");
  });
});
