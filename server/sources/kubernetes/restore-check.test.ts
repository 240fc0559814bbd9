import { Readable } from "node:stream";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { RestoreCheck } from "./restore-check";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(() => void vi.useRealTimers());

const pods = { root: "/api/v1", plural: "pods", kind: "Pod", namespaced: true };
const aggregated = { root: "/apis/down.example/v1", plural: "things", kind: "Thing" };

/** A server at version 20, where one API group never answers. */
function cluster() {
  const stopper = new AbortController();
  onTestFinished(() => stopper.abort());
  const body = Buffer.from(JSON.stringify({ metadata: { resourceVersion: "20" } }));
  const get = vi.fn(async (path) =>
    path.startsWith(aggregated.root)
      ? new Promise(() => undefined)
      : Object.assign(Readable.from([body]), { statusCode: 200, headers: {} }),
  );
  const api = { get };
  const watch = () => new RestoreCheck(api, {}, { answerMs: 17_000, versionHoldsMs: 7000 });
  const renew = (resource, revision) =>
    watch().checkUnlessSeen(resource, { revision }, stopper.signal);
  return { get, watch, renew };
}

test("watches that renew together make one read", async () => {
  const { get, renew } = cluster();
  await Promise.all([renew(pods, "10"), renew(pods, "15"), renew(pods, "20")]);
  expect(get).toHaveBeenCalledOnce();
});

test("a read that hangs does not hold up a watch that has just seen the store", async () => {
  const { get, watch, renew } = cluster();
  void renew(aggregated, "10");
  watch().saw(pods, "12");
  await renew(pods, "12");
  expect(get).toHaveBeenCalledOnce();
});

test("a read that hangs holds another watch up for a second, which then finds a restore itself", async () => {
  const { renew } = cluster();
  void renew(aggregated, "10");
  const outcome = renew(pods, "30").catch((error) => error);
  await vi.advanceTimersByTimeAsync(1000);
  expect(await outcome).toMatchObject({ reason: "rewound" });
});
