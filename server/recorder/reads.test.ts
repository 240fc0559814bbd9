import { join } from "node:path";
import Database from "better-sqlite3";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { handClock, NOON, recorderForTest } from "@/test/recorder-for-test";
import { scratchForTest } from "@/test/scratch-for-test";
import { metricsRoute } from "../api/metrics/metrics-route";
import { recordingRoutes } from "../api/routes/recording-routes";
import { Queries } from "../queries/queries";
import { sqliteJournal } from "../store/sqlite-journal";
import { ownReader } from "./own-reader";

const queries = new Queries(console);
afterAll(() => queries.close());

const at = isoTime(NOON + 500);
const range = `from=${isoTime(NOON)}&to=${isoTime(NOON + 1000)}`;

test.each([
  "/state",
  `/state?at=${at}`,
  "/extent",
  "/events",
  "/objects?watch=w",
  `/objects?watch=w&at=${at}`,
  `/series?id=watch-changes:w&${range}`,
  "/notes",
  `/timeline?${range}`,
  `/export?${range}`,
  "/metrics",
])("GET %s commits nothing and writes nothing", async (path) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  const stopper = new AbortController();
  onTestFinished(() => {
    stopper.abort();
    vi.useRealTimers();
  });
  const db = new Database(join(scratchForTest(), "history.db"));
  const rowsWritten = () => db.prepare("SELECT total_changes()").pluck().get();
  const { clock, pass } = handClock();
  const open = () => ({ journal: sqliteJournal(db), isStillThere: () => true });
  const { recorder } = recorderForTest({ open, clock });
  const own = () => ownReader(recorder, queries);
  const alerts = () => ({ firing: {}, heldBack: {}, receivers: [] });
  const app = recordingRoutes(own).route("/", metricsRoute(recorder, alerts, stopper.signal));

  recorder.emit({ type: "watch.added", watch: "w", kind: "etcd", target: "/", silenceLimitMs: 1 });
  recorder.emit({ type: "watch.listed", watch: "w", revision: "1", objects: 0, durationMs: 0 }, []);
  vi.advanceTimersByTime(100);
  pass(2000);
  const change = { key: "/k", revision: "2", change: "added", inferred: false };
  recorder.emit({ type: "object.changed", watch: "w", ...change });

  const before = rowsWritten();
  expect((await app.request(path)).status).toBe(200);
  expect(recorder.withPending().seq).toBe(recorder.committed().seq + 1);
  expect(rowsWritten()).toBe(before);

  vi.advanceTimersByTime(100);
  expect(rowsWritten()).toBeGreaterThan(before);
});
