import { onTestFinished } from "vitest";
import { withUnsaved } from "@/server/queries/recording";
import { Recorder } from "@/server/recorder/recorder";
import { openJournal } from "@/server/store/open-journal";
import { SteadyClock } from "@/server/util/clock";
import { scratchForTest } from "./scratch-for-test";

export const NOON = Date.parse("2026-01-01T12:00:00Z");

/** A clock that moves only when the test moves it. */
export function handClock(wall = NOON) {
  const time = { wall, monotonic: 0 };
  const clock = new SteadyClock({ wall: () => time.wall, monotonic: () => time.monotonic });
  const pass = (ms) =>
    Object.assign(time, { wall: time.wall + ms, monotonic: time.monotonic + ms });
  return { clock, time, pass };
}

/** A recorder's history as the queries' thread sees it: with the roll-ups that are not saved yet. */
export function historyOf(recorder) {
  const unsaved = recorder.sightings.rollups.unsavedParts(recorder.clock.now());
  return withUnsaved(recorder.history(), [...unsaved]);
}

/** A recorder on a real database, until the test ends. `journal` is the first that it opened. */
export function recorderForTest({ dir = scratchForTest(), limits = {}, ...options } = {}) {
  let journal;
  const recorder = new Recorder({
    open(how) {
      const opened = openJournal(dir, how);
      journal ??= opened.journal;
      return opened;
    },
    limits: { retention: 14 * 86_400_000, maxSize: 2 ** 31, ...limits },
    run: { demo: false },
    contents: () => new Map(),
    ...options,
  });
  let open = true;
  const close = () => {
    if (open) recorder.close();
    open = false;
  };
  onTestFinished(close);
  /** With all that was emitted, which the server would wait for. */
  function own() {
    recorder.flush();
    const [history, to] = [historyOf(recorder), recorder.committedUpTo()];
    const extent = { from: history.oldest()?.at ?? to, to };
    const outage = recorder.journal.outage?.error;
    return { history, outage, extent, latest: () => recorder.current() };
  }
  return { recorder, journal, dir, close, own };
}
