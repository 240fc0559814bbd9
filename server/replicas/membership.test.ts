import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pino } from "pino";
import { expect, test } from "vitest";
import { scratchForTest } from "@/test/scratch-for-test";
import { parseConfig } from "../config/parse-config";
import { readHistory } from "../store/read-history";
import { soleMember } from "./membership";

test("after a stop, history.db holds all of the history, though its reader was slow to close", async () => {
  const config = parseConfig({}, { dir: scratchForTest() });
  const { dir } = config.history;
  const member = soleMember({
    config,
    run: { demo: false },
    contents: () => new Map(),
    log: pino({ level: "silent" }),
    signal: AbortSignal.abort(),
  });
  const reader = readHistory(join(dir, "history.db"));
  expect(reader.read({ limit: 1 })).toHaveLength(1);

  await member.close(nextTurn().then(() => reader.close()));
  expect(readdirSync(dir).filter((name) => name.startsWith("history.db"))).toEqual(["history.db"]);
});
