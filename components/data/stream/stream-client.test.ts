import { EventEmitter } from "node:events";
import { QueryObserver } from "@tanstack/react-query";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { digest, type StreamEvent } from "@/lib/core/events";
import { emptyState, toSnapshot, type State } from "@/lib/core/state";
import { isoTime } from "@/lib/model/fields";
import { changeBetween, pageStateOf } from "@/lib/protocol/page/page";
import { second, Story } from "@/test/story";
import type { SignInState } from "../ask-signed-in";
import { Asks } from "./asks";
import { PACE_MS, type StreamSocket } from "./connection";
import { Unreachable } from "./fetch-api";
import type { FeedFilter } from "./fetched-lists";
import { createQueryClient, queryKeys } from "./query-cache";
import { StreamClient, type Link } from "./stream-client";

/** Stands in for the socket, since a real server cannot be made to skip events or lag to order. */
class ScriptedSocket {
  readonly server = new EventEmitter();
  readonly sent: unknown[] = [];
  readonly attempts: { at: number; auth: unknown }[] = [];
  connected = false;
  auth = (send: (auth: unknown) => void) => send({});

  on = (name: string, listener: () => void) => this.server.on(name, listener);
  off = () => this;
  emit = (_name: string, message: unknown) => this.sent.push(message);
  connect = () => this.auth((auth) => this.attempts.push({ at: performance.now(), auth }));
  disconnect = () => (this.connected = false);

  accept() {
    this.connected = true;
    this.server.emit("connect");
  }
}

/** With `asks`, it is a page. */
function connected(story = new Story().liveWatch("gw"), asks?: Asks) {
  const socket = new ScriptedSocket();
  const queries = createQueryClient();
  const ask = vi.fn((): Promise<SignInState> => Promise.resolve("unknown"));
  const client = new StreamClient(socket as unknown as StreamSocket, queries, undefined, ask);
  const running = new AbortController();
  onTestFinished(() => running.abort());
  client.start(running.signal, asks);

  const beat = (seconds: number) => {
    const freshness = { watches: [], clusters: [], nodes: [], series: [] };
    socket.server.emit("heartbeat", {
      at: isoTime(second(seconds)),
      seq: story.state.seq,
      ...freshness,
    });
  };
  socket.accept();
  if (asks) socket.server.emit("page", wholePage(story, { node: { answer: "of the first run" } }));
  else socket.server.emit("snapshot", toSnapshot(story.state));
  beat(0);
  const link = () => queries.getQueryData<Link>(queryKeys.link);
  return { socket, queries, client, story, beat, link, ask };
}

function wholePage({ state }: Story, answers: object) {
  const change = changeBetween(emptyState, pageStateOf(state));
  const fresh = { watches: [], clusters: [], nodes: [] };
  return { whole: true, change, answers, fresh, events: [] };
}

beforeEach(() => void vi.useFakeTimers({ now: new Date("2031-06-01") }));
afterEach(() => void vi.useRealTimers());

test("time is the server's, not the browser's", () => {
  const { link } = connected();
  vi.advanceTimersByTime(2200);
  expect(link()).toMatchObject({ status: "live", now: second(2.2), heardAt: second(0) });
});

test("a link without heartbeats is given up, and resumed from the last seq", () => {
  const { socket, link, story } = connected();
  vi.advanceTimersByTime(5000);
  expect(link()).toMatchObject({ status: "reconnecting", heardAt: second(0) });
  expect(socket.attempts[1]?.auth).toEqual({ resume: { run: "one", seq: story.state.seq } });
});

test("a page whose server restarts asks what is now on screen, and keeps nothing of the last run", async () => {
  const asks = new Asks();
  const { socket, queries, link, beat } = connected(undefined, asks);
  socket.server.emit("disconnect", "transport close");
  asks.add("found", { q: "typed meanwhile" });
  await vi.advanceTimersByTimeAsync(250);
  expect(socket.attempts[1]?.auth).toEqual({ page: { found: { q: "typed meanwhile" } } });

  socket.accept();
  const answers = { found: { answer: "of the second run" } };
  socket.server.emit("page", wholePage(new Story().liveWatch("other"), answers));
  expect([...queries.getQueryData(queryKeys.state).watches.keys()]).toEqual(["other"]);
  expect(queries.getQueryData(queryKeys.answers)).toEqual(answers);
  expect(link()?.status).toBe("reconnecting");
  beat(1);
  expect(link()?.status).toBe("live");
});

test("a backlog of old heartbeats does not pass as fresh", () => {
  const { link, beat } = connected();
  for (const seconds of [1, 2]) {
    vi.advanceTimersByTime(2500);
    beat(seconds);
    expect(link()?.status).toBe("live");
  }
  vi.advanceTimersByTime(2500);
  expect(link()?.status).toBe("reconnecting");
});

test("a sleep that the monotonic clock missed is noticed at once", () => {
  const { link } = connected();
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(1100);
  expect(link()?.status).toBe("reconnecting");
});

test("a server whose clock stepped back is live again after one reconnect", () => {
  const { socket, link, beat } = connected();
  beat(-600);
  expect(link()?.status).toBe("reconnecting");
  socket.accept();
  beat(-599);
  expect(link()).toMatchObject({ status: "live", now: second(-599) });
});

test("a batch that does not follow on is not applied, and a snapshot is asked for", () => {
  const { socket, queries, story } = connected();
  const before = queries.getQueryData(queryKeys.state);
  const { events } = story.change("a", "added").change("b", "added");
  socket.server.emit("batch", { after: events.length - 1, events: digest(events.slice(-1)) });
  vi.advanceTimersByTime(250);
  expect(queries.getQueryData(queryKeys.state)).toBe(before);
  expect(socket.attempts[1]?.auth).toEqual({ resume: undefined });
});

function sendChange({ socket, story }: ReturnType<typeof connected>, key: string) {
  const after = story.state.seq;
  const events = digest(story.change(key, "added").events.slice(-1));
  socket.server.emit("batch", { after, events });
}

test("the first batch of a burst is shown at once, and the rest together soon after", () => {
  const stream = connected();
  const objects = () =>
    stream.queries.getQueryData<State>(queryKeys.state)?.watches.get("gw")?.objects;
  const before = objects() ?? NaN;
  for (const key of ["a", "b", "c"]) sendChange(stream, key);
  expect(objects()).toBe(before + 1);
  vi.advanceTimersByTime(PACE_MS);
  expect(objects()).toBe(before + 3);
});

test("a heartbeat and a resume both count the batches that were waiting their turn", () => {
  const stream = connected();
  const { socket, queries, story, beat, link } = stream;
  for (const key of ["a", "b"]) sendChange(stream, key);
  beat(0);
  expect(link()?.status).toBe("live");
  expect(queries.getQueryData<State>(queryKeys.state)?.seq).toBe(story.state.seq);

  sendChange(stream, "c");
  socket.server.emit("disconnect", "io server disconnect");
  expect(socket.attempts[1]?.auth).toEqual({ resume: { run: "one", seq: story.state.seq } });
});

test("a heartbeat does not vouch for a state that lacks events", () => {
  const { story, beat, link } = connected();
  story.change("a", "added");
  beat(1);
  expect(link()).toMatchObject({ status: "reconnecting", heardAt: second(0) });
});

test("retries back off to a few seconds, and never stop", () => {
  const { socket } = connected();
  socket.server.emit("disconnect", "transport close");
  while (socket.attempts.length < 12) {
    const made = socket.attempts.length;
    vi.advanceTimersToNextTimer();
    if (socket.attempts.length > made) socket.server.emit("connect_error", new Error("refused"));
  }
  const waits = socket.attempts
    .slice(1)
    .map(({ at }, index) => at - (socket.attempts[index]?.at ?? 0));
  expect(waits[0]).toBeLessThanOrEqual(250);
  expect(waits.at(-1)).toBeGreaterThanOrEqual(1500);
  expect(Math.max(...waits)).toBeLessThanOrEqual(3000);
});

test("a socket that the server closes is opened again at once, and the link stays live", async () => {
  const stream = connected();
  const fetchFeed = vi.fn(() => Promise.resolve([]));
  const feed = observeFeed(stream, fetchFeed);
  await feed();
  stream.socket.server.emit("disconnect", "io server disconnect");
  expect(stream.socket.attempts).toHaveLength(2);
  expect(stream.link()?.status).toBe("live");

  stream.socket.accept();
  stream.beat(0);
  await feed();
  expect(fetchFeed).toHaveBeenCalledTimes(2);
});

test("a link that does not come back from such a close is stale as soon as a silent one", () => {
  const { socket, link } = connected();
  socket.server.emit("disconnect", "io server disconnect");
  vi.advanceTimersByTime(4500);
  expect(link()?.status).toBe("reconnecting");
});

test("a refused link is signed out until the server says otherwise, and keeps its data", async () => {
  const { socket, queries, link, ask } = connected();
  const before = queries.getQueryData(queryKeys.state);
  for (const [signIn, signedOut] of [
    ["unknown", false],
    ["signed out", true],
    ["unknown", true],
    ["signed in", false],
  ] as const) {
    ask.mockResolvedValue(signIn);
    socket.server.emit("connect_error", new Error("refused"));
    await vi.advanceTimersByTimeAsync(1);
    expect(link()).toMatchObject({ status: "reconnecting", signedOut });
  }
  expect(queries.getQueryData(queryKeys.state)).toBe(before);
});

test("a refusal that is overtaken by a heartbeat does not sign a live link out", async () => {
  const { socket, link, ask, beat } = connected();
  ask.mockResolvedValue("signed out");
  socket.server.emit("connect_error", new Error("refused"));
  socket.accept();
  beat(0);
  await vi.advanceTimersByTimeAsync(1);
  expect(link()).toMatchObject({ status: "live", signedOut: false });
});

test("what is followed is sent again after a reconnect, each thing once", () => {
  const { socket, client } = connected();
  client.follow({ watches: ["gw"] });
  client.follow({ watches: ["gw"], nodes: ["a"] });
  client.follow({ nodes: ["left"] })();
  socket.sent.length = 0;
  socket.accept();
  expect(socket.sent).toEqual([{ watches: ["gw"], nodes: ["a"], series: [] }]);
});

function observeFeed(
  { queries }: ReturnType<typeof connected>,
  queryFn: () => Promise<StreamEvent[]>,
) {
  const filter: FeedFilter = { types: ["object.changed"], watch: "gw", limit: 9 };
  const observer = new QueryObserver(queries, { queryKey: queryKeys.feed(filter), queryFn });
  onTestFinished(observer.subscribe(() => {}));
  return async () => {
    await vi.advanceTimersByTimeAsync(10);
    return observer.getCurrentResult().data;
  };
}

test("a change that overtakes the answer to a fetch is not lost", async () => {
  const stream = connected();
  const feed = observeFeed(stream, () => Promise.resolve([]));
  const changes = stream.story.change("a", "added").events.slice(-1);
  stream.socket.server.emit("objects", changes);
  expect(await feed()).toEqual(changes);
});

test.each([
  ["only as a digest makes its lists be fetched again", false, 2],
  ["in full costs no fetch", true, 1],
])("a change that comes %s", async (_, inFull, fetches) => {
  const stream = connected();
  const fetchFeed = vi.fn(() => Promise.resolve([]));
  const feed = observeFeed(stream, fetchFeed);
  await feed();

  const after = stream.story.state.seq;
  const changes = stream.story.change("a", "added").events.slice(-1);
  stream.socket.server.emit("batch", { after, events: digest(changes) });
  if (inFull) stream.socket.server.emit("objects", changes);
  stream.beat(0);
  await feed();
  expect(fetchFeed).toHaveBeenCalledTimes(fetches);
});

test.each([
  ["got no answer is made again", new Unreachable(), 2],
  ["was refused is not repeated", new Error("there is no such watch"), 1],
])("a fetch that %s at the next heartbeat", async (_, error, fetches) => {
  const stream = connected();
  const fetchFeed = vi.fn(() => Promise.reject(error));
  const feed = observeFeed(stream, fetchFeed);
  await feed();
  stream.beat(0);
  await feed();
  expect(fetchFeed).toHaveBeenCalledTimes(fetches);
});
