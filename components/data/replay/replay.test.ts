import { afterEach, describe, expect, test, vi } from "vitest";
import { changeSlides, noteSlides } from "@/components/views/incidents/slides";
import type { RecordedEvent } from "@/lib/core/events";
import { subjectsOf } from "@/lib/core/health";
import { duringGap } from "@/lib/core/reduce";
import { isoTime } from "@/lib/model/fields";
import { pageOf } from "@/lib/protocol/page/questions";
import { finish } from "@/lib/util/steps";
import { second, Story } from "@/test/story";
import { frameOf, NO_TIME, parseCursor, recordingOf, seriesRange } from "./frame";
import { newestOnly } from "./frame-provider";
import { findChange, type ChangeQuery } from "./steps";

const iso = (seconds: number) => isoTime(second(seconds));
const history = recordingOf(undefined);

describe("a frame", () => {
  const story = new Story().liveWatch("gw").upstream("u", ["a:1"]).node("u", "a:1", "healthy");
  const frameAt = (state, seconds) =>
    frameOf(history, finish(pageOf({ ...state, at: iso(seconds) }, { node: { key: "u@a:1" } })));

  test("shows a live watch as live, however old its last recorded confirmation is", () => {
    const { state } = frameAt(story.state, 29);
    const labels = (of) => subjectsOf(of, "watches").map(({ reading }) => reading.label);
    expect(labels(story.stateAt(29))).toEqual(["Stalled"]);
    expect(labels(state)).toEqual(["Live"]);
  });

  test("knows when it is in a gap, and dates staleness from the gap's start", () => {
    const gap = { cause: "restart", from: iso(600), to: iso(700) } as const;
    const state = { ...duringGap(story.state, gap), gaps: [gap] };
    const inside = frameAt(state, 650);
    expect(inside.gap).toEqual(gap);
    expect(inside.answers.node.answer.node).toMatchObject({ stale: true, observedAt: iso(600) });
    expect(frameAt(state, 700).gap).toBeUndefined();
  });

  test("charts no bucket that holds samples from after it", () => {
    expect(seriesRange(second(12)).to).toBe(isoTime(second(10) - 1));
  });
});

test.each([
  ["2026-01-01T00:00:05Z", second(5)],
  ["2026-01-01T05:30:05.000+05:30", second(5)],
  ["2026-01-01T05:30 05:30", second(0)],
  ["2026-01-01T00:00:05", NO_TIME],
  ["2026-13-01T00:00:05Z", NO_TIME],
  ["yesterday 1", NO_TIME],
])("the cursor %s is read as %d", (text, at) => {
  expect(parseCursor(text)).toBe(at);
});

describe("stepping", () => {
  const story = new Story().at(1).liveWatch("gw").at(2).change("/a", "added").at(3);
  const retry = { watch: "gw", from: "retrying", to: "retrying", confirmedAt: null } as const;
  for (let n = 0; n < 250; n++) story.add({ type: "watch.status", ...retry, reconnects: n });
  story.add({ type: "notes.changed" }).at(4).node("u", "a:1", "unhealthy");

  function read(query: ChangeQuery): Promise<RecordedEvent[]> {
    const { from = "", to = "9", after = 0, before = Infinity } = query;
    const found = story.events
      .filter(({ type }) => query.type.split(",").includes(type))
      .filter(({ at, seq }) => at >= from && at <= to && seq > after && seq < before);
    return Promise.resolve((query.order === "asc" ? found : found.reverse()).slice(0, query.limit));
  }

  test("passes over pages of bookkeeping, either way", async () => {
    expect(await findChange(read, second(2), { direction: "later" })).toBe(second(4));
    expect(await findChange(read, second(4), { direction: "earlier" })).toBe(second(2));
  });

  test("can pass over the changes of objects too", async () => {
    const step = { direction: "earlier", healthOnly: true } as const;
    expect(await findChange(read, second(4), step)).toBe(second(1));
  });

  test("finds nothing past the last change", async () => {
    expect(await findChange(read, second(4), { direction: "later" })).toBeUndefined();
  });
});

describe("loading only the newest", () => {
  afterEach(() => vi.useRealTimers());

  function start(takesMs: number) {
    vi.useFakeTimers();
    const stop = new AbortController();
    const delivered: unknown[] = [];
    const load = vi.fn(async (wish: number) => {
      await new Promise((resolve) => setTimeout(resolve, takesMs));
      if (wish < 0) throw new Error(`no ${wish}`);
      return wish;
    });
    const deliver = (outcome: unknown) => delivered.push(outcome);
    return {
      want: newestOnly({ load, deliver, everyMs: 100 }, stop.signal),
      load,
      delivered,
      stop,
    };
  }

  test.each([
    [1, 11],
    [500, 3],
  ])("a second of wishes to a server that takes %d ms makes %d loads", async (takesMs, loads) => {
    const { want, load, delivered } = start(takesMs);
    for (let wish = 1; wish <= 100; wish++) {
      want(wish);
      await vi.advanceTimersByTimeAsync(10);
    }
    await vi.runAllTimersAsync();
    expect(load).toHaveBeenCalledTimes(loads);
    expect(delivered.at(-1)).toEqual({ answer: 100 });
  });

  test("a failure is told only while its wish still stands", async () => {
    const { want, delivered } = start(10);
    want(-1);
    want(-2);
    await vi.runAllTimersAsync();
    expect(delivered).toEqual([{ error: new Error("no -2") }]);
  });

  test("an answer that comes after the end is dropped", async () => {
    const { want, load, delivered, stop } = start(10);
    want(1);
    want(2);
    stop.abort();
    await vi.runAllTimersAsync();
    expect(load).toHaveBeenCalledTimes(1);
    expect(delivered).toEqual([]);
  });
});

describe("a presentation", () => {
  const incident = { from: second(10), to: second(60) };

  test("takes the notes in the order of their moments, and stays inside the incident", () => {
    const note = { id: "", author: "on call", writtenAt: iso(99) };
    const notes = [
      { ...note, from: iso(30), text: "second" },
      { ...note, from: iso(5), to: iso(20), text: "first" },
    ];
    expect(noteSlides(notes, incident)).toEqual([
      { at: second(10), until: second(20), text: "first", author: "on call" },
      { at: second(30), text: "second", author: "on call" },
    ]);
  });

  test("without notes takes the changes, and shows a burst once all of it has happened", () => {
    const story = new Story().at(20).node("u", "a:1", "unhealthy");
    story.at(20.5).node("u", "b:1", "unhealthy").at(40).node("u", "a:1", "healthy");
    expect(changeSlides(story.events.slice(1), new Map(), incident)).toEqual([
      { at: second(10), text: "As it stood at the start" },
      { at: second(20.5), text: "u a:1 is unhealthy, with 1 more change" },
      { at: second(40), text: "u a:1 is healthy" },
      { at: second(60), text: "As it stood at the end" },
    ]);
  });
});
