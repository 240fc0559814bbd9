import { expect, test } from "vitest";
import { readLikeClientGo } from "./naive-clients";

const answer = (statusCode, retryAfter) => ({ statusCode, headers: { "retry-after": retryAfter } });
const failure = (code) => Object.assign(new Error(code), { code });

test.each([
  ["a 429 with Retry-After", [answer(429, "0"), answer(200)], true, 2],
  ["a reset", [failure("ECONNRESET"), answer(200)], true, 2],
  ["a 500 without Retry-After", [answer(500), answer(200)], false, 1],
  ["a 403 with Retry-After", [answer(403, "0"), answer(200)], false, 1],
  ["a refused connection", [failure("ECONNREFUSED"), answer(200)], false, 1],
  ["endless 503s with Retry-After", Array(20).fill(answer(503, "0")), false, 11],
])("a read that meets %s is retried as client-go would", async (_, replies, isServed, tries) => {
  let asked = 0;
  async function get() {
    const reply = replies[asked++];
    if (reply instanceof Error) throw reply;
    return reply;
  }
  const outcome = await readLikeClientGo(get, "/", new AbortController().signal);
  expect([outcome, asked]).toEqual([isServed, tries]);
});
