import { expect, test } from "vitest";
import { finish } from "../util/steps";
import { jsonPieces, packInSteps, unpack } from "./packed";

const rows = Array.from({ length: 20_500 }, (_, id) => ({ id, name: `node → ${id}` }));

test.each([
  ["a long list", rows],
  ["an object with long lists", { absent: undefined, rows, short: [1], more: rows, last: null }],
])("%s is written in several pieces, and reads back whole", (_what, value) => {
  const pieces = [...jsonPieces(value)];
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("")).toBe(JSON.stringify(value));
  expect(JSON.stringify(unpack(finish(packInSteps(value))))).toBe(JSON.stringify(value));
});
