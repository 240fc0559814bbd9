import { expect, test } from "vitest";
import { parseFlags } from "./parse-flags";

test("minutes may be a fraction, and a seed is chosen when none is given", () => {
  expect(parseFlags(["--minutes", "0.5", "--seed=0"])).toEqual({ durationMs: 30_000, seed: 0 });
  expect(parseFlags([])).toEqual({ durationMs: 120_000, seed: expect.any(Number) });
  expect(parseFlags(["--help"])).toBe("help");
});

test.each([
  ["--minutes=ten", '--minutes must be a number from 0 to 240, not "ten"'],
  ["--minutes=-1", "--minutes must be"],
  ["--minutes=", "--minutes must be"],
  ["--minutes=241", "--minutes must be"],
  ["--minutes", "--minutes"],
  ["--seed=1.5", "--seed must be a whole number"],
  ["--seed=9007199254740993", "--seed must be a whole number"],
  ["--minuets=1", "--minuets"],
  ["10", "'10'"],
])("%s is refused by name", (arg, message) => {
  expect(() => parseFlags([arg])).toThrow(message);
});
