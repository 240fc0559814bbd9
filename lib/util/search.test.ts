import { expect, test } from "vitest";
import { search } from "./search";

test("each word may be in any field, in any case", () => {
  expect(search(" PAY  émile ")("payments", undefined, "Émile")).toBe(true);
  expect(search("pay undefined")("payments", undefined)).toBe(false);
  expect(search("")()).toBe(true);
});

test("punctuation stands for itself", () => {
  for (const sign of "$()*+.?[\\]^{|}/-") {
    expect([`a${sign}b`, "ab", "axb"].map((text) => search(`a${sign}b`)(text))).toEqual([
      true,
      false,
      false,
    ]);
  }
});
