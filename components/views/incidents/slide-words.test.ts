import { expect, test } from "vitest";
import { layOutNote } from "./slide-words";

test("a short first line is a heading, above paragraphs whose labels stand out", () => {
  const note =
    "Failover\n\nAt 03:12 see http://a:80\nLook at: node: b\n\n\nIt was all over by: noon";
  expect(layOutNote(note)).toEqual({
    heading: "Failover",
    paragraphs: [
      [{ text: "At 03:12 see http://a:80" }, { label: "Look at:", text: "node: b" }],
      [{ text: "It was all over by: noon" }],
    ],
  });
});

test.each(["One line: no more", `${"prose ".repeat(20)}\nand more`])("%j is left alone", (note) => {
  expect(layOutNote(note)).toBeUndefined();
});
