import { afterEach, expect, test, vi } from "vitest";
import { ErrorAnswer, Unconfirmed } from "./stream/fetch-api";
import { createSend } from "./use-send";

afterEach(() => vi.unstubAllGlobals());

const lost = () => Promise.reject(new TypeError("Failed to fetch"));
const done = async () => Response.json({});
const fromProxy = async () => new Response("<h1>Gateway Time-out</h1>", { status: 504 });
const problem = (status) => async () => Response.json({ title: "No" }, { status });

/** Answers each request with the next of these, and gives the keys that were sent. */
function answering(...answers) {
  const keys = [];
  vi.stubGlobal("window", { location: { search: "" } });
  vi.stubGlobal("fetch", (_, { headers }) => {
    keys.push(headers.get("idempotency-key"));
    return answers.shift()();
  });
  return () => keys.map((key) => keys.indexOf(key));
}

test("a write keeps its key until it is known to be done", async () => {
  const keys = answering(lost, fromProxy, problem(503), done, done);
  const send = createSend(0);
  for (const kind of [Unconfirmed, Unconfirmed, ErrorAnswer]) {
    await expect(send("POST", "waits", {})).rejects.toBeInstanceOf(kind);
  }
  await send("POST", "waits", {});
  await send("POST", "waits", {});
  expect(keys()).toEqual([0, 0, 0, 0, 4]);
});

test("a click that follows the answer at once has the same key, and another write does not", async () => {
  const keys = answering(done, done, done);
  const send = createSend(60_000);
  for (const key of ["a", "a", "b"]) await send("POST", "waits", { key });
  expect(keys()).toEqual([0, 0, 2]);
});

test("a failure of the server's own leaves the result unknown, and the next try is a new one", async () => {
  const keys = answering(problem(500), done);
  const send = createSend();
  await expect(send("POST", "waits", {})).rejects.toBeInstanceOf(Unconfirmed);
  await send("POST", "waits", {});
  expect(keys()).toEqual([0, 1]);
});
