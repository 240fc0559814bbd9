import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Resolver, systemLookup } from "./resolver";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Look-ups stay open until the test settles them. */
function start() {
  const asked = [];
  const lookup = (name) => new Promise((resolve, reject) => asked.push({ name, resolve, reject }));
  return { asked, resolver: new Resolver(() => performance.now(), lookup) };
}

test("an address is not looked up", async () => {
  const { resolver, asked } = start();
  expect([await resolver.resolve("::1"), asked]).toEqual(["::1", []]);
});

test("probes of one name share a look-up, and its answer for 10 s", async () => {
  const { resolver, asked } = start();
  const both = Promise.all([resolver.resolve("a.test"), resolver.resolve("a.test")]);
  asked[0].resolve(["127.0.0.1"]);
  expect(await both).toEqual(["127.0.0.1", "127.0.0.1"]);
  await vi.advanceTimersByTimeAsync(9999);
  expect([await resolver.resolve("a.test"), asked.length]).toEqual(["127.0.0.1", 1]);

  await vi.advanceTimersByTimeAsync(1);
  const moved = resolver.resolve("a.test");
  asked[1].resolve(["127.0.0.2"]);
  expect(await moved).toBe("127.0.0.2");
});

test("the last address serves while DNS is slow, and no longer once DNS says no", async () => {
  const { resolver, asked } = start();
  void resolver.resolve("a.test");
  asked[0].resolve(["127.0.0.1"]);
  await vi.advanceTimersByTimeAsync(10_000);

  const waiting = resolver.resolve("a.test");
  await vi.advanceTimersByTimeAsync(200);
  expect([await waiting, await resolver.resolve("a.test")]).toEqual(["127.0.0.1", "127.0.0.1"]);

  asked[1].reject(new Error("gone"));
  await vi.advanceTimersByTimeAsync(0);
  const next = resolver.resolve("a.test");
  asked[2].reject(new Error("still gone"));
  await expect(next).rejects.toThrow("still gone");
});

test("names known to be slow take turns, and other names do not wait for them", async () => {
  const { resolver, asked } = start();
  const ask = (...names) => Promise.allSettled(names.map((name) => resolver.resolve(name)));
  const first = ask("slow1.test", "slow2.test");
  await vi.advanceTimersByTimeAsync(5000);
  for (const lookup of asked.splice(0)) lookup.reject(new Error("timed out"));
  await first;

  void ask("slow1.test", "slow2.test", "quick.test");
  await vi.advanceTimersByTimeAsync(0);
  expect(asked.map(({ name }) => name)).toEqual(["quick.test", "slow1.test"]);
  asked[1].reject(new Error("timed out"));
  await vi.advanceTimersByTimeAsync(0);
  expect(asked[2].name).toBe("slow2.test");
});

test("the system's resolver gives IPv4 first, as the gateway's does", async () => {
  expect(
    await new Resolver(() => 0, systemLookup({ requireDescriptors: vi.fn() })).resolve("localhost"),
  ).toBe("127.0.0.1");
});
