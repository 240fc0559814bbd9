import { expect, test } from "vitest";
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
