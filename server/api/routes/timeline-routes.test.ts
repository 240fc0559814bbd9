import { parse } from "csv-parse/sync";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { isoTime } from "@/lib/model/fields";
import { second, Story } from "@/test/story";
import { timelineOf } from "@/test/timeline-of";

const iso = (seconds) => isoTime(second(seconds));
const note = (text, index = 0) => ({
  id: `n${index}`,
  from: iso(50 + index),
  text,
  author: text,
  writtenAt: iso(0),
});

const awkward = [
  "**bold** _it_ ~~gone~~ `code`",
  "<script>alert(1)</script> <b>b</b> &amp; <!-- c",
  "[link](http://example.com) ![image](x.png) [^1]",
  "https://example.com/a_b www.example.com example.com me@example.com <http://example.com>",
  "a | b \\| c \\\\| d \\",
  "one\n\n# two\n- three\n---",
  "@everyone #12 :fire: $x$",
  "naïve 日本語 🔥",
];

/** The text of each cell, and every kind of inline markup in the document. */
async function readMarkdown(response) {
  const tokens = new MarkdownIt({ html: true, linkify: true }).parse(await response.text(), {});
  const [rows, blocks, markup] = [[], [], new Set()];
  for (const [index, { type, children }] of tokens.entries()) {
    if (type === "tr_open") rows.push([]);
    if (type !== "inline") continue;
    const parts = children.map(({ type, content }) => {
      if (content === "<br>" && type === "html_inline") return "\n";
      if (type !== "text" && type !== "code_inline") markup.add(type);
      return content;
    });
    (/^t[dh]_open/.test(tokens[index - 1].type) ? rows.at(-1) : blocks).push(parts.join(""));
  }
  return { rows, blocks, markup: [...markup] };
}

const readCsv = async (response) =>
  parse(Buffer.from(await response.arrayBuffer()), { columns: true, bom: true });

test.each(awkward)("in Markdown, the name and the note %j stay text", async (text) => {
  const story = new Story()
    .upstream(text, ["a"])
    .at(40)
    .node(text, "a", "unhealthy", { reason: text });
  const { request } = timelineOf(story, 100, { notes: [note(text)] });
  const { rows, blocks, markup } = await readMarkdown(await request("timeline.md"));

  expect(markup).toEqual([]);
  expect(rows.slice(-2)).toEqual([
    ["00:00:40", "Nodes", `${text} a is unhealthy`, text],
    ["00:00:50", "Notes", `${text} noted`, text],
  ]);
  expect(blocks).toContain(`00:00:40 Node a of ${text} was unhealthy: ${text}`);
});

test("any run of punctuation reads back from Markdown as it was written", async () => {
  const unit = fc.constantFrom(..."\\`*_~|[]()<>!#&:@$.-+= \na1", "http://", "www.", "a.com");
  const texts = fc.sample(fc.string({ unit, minLength: 1, maxLength: 14 }), {
    seed: 5,
    numRuns: 1000,
  });
  const notes = texts
    .map((text) => text.trim())
    .filter(Boolean)
    .map((text, index) => ({ ...note(text, index), author: "a" }));
  const { request } = timelineOf(new Story(), 3000, { notes });
  const { rows, markup } = await readMarkdown(await request("timeline.md", { lanes: "notes" }));
  expect(markup).toEqual([]);
  expect(rows.slice(1).map((row) => row[3])).toEqual(notes.map(({ text }) => text));
});

test("words that GitHub links even when they are escaped are set as code", async () => {
  const { request } = timelineOf(new Story(), 100, {
    notes: [note("ask @everyone about #12 at me@example.com")],
  });
  expect(await (await request("timeline.md")).text()).toContain(
    "ask `@everyone` about `#12` at `me@example.com`",
  );
});

test("CSV keeps text as it is, and no cell starts a formula", async () => {
  const formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"];
  const plain = ['a,"b"\r\nc;=1', "naïve 日本語 🔥"];
  const { request } = timelineOf(new Story(), 100, { notes: [...formulas, ...plain].map(note) });
  const response = await request("timeline.csv", { from: 1 });

  expect([...new Uint8Array(await response.clone().arrayBuffer()).slice(0, 3)]).toEqual([
    0xef, 0xbb, 0xbf,
  ]);
  const rows = await readCsv(response);
  const expected = [...formulas.map((text) => `'${text}`), ...plain];
  expect(rows.map(({ subject }) => subject)).toEqual(expected);
  expect(rows.map(({ detail }) => detail)).toEqual(expected);
});

test("both forms list gaps, and say what they leave out", async () => {
  const story = new Story().liveWatch("gw").at(30);
  story.add({ type: "observation.gap", cause: "sleep", from: iso(10), to: iso(30) }).at(40);
  for (let n = 0; n < 600; n++) story.change(`/k${n}`, "added");
  const { request } = timelineOf(story, 100);
  const params = { from: -10, lanes: "changes" };

  const { rows, blocks } = await readMarkdown(await request("timeline.md", params));
  expect(rows.slice(1).map((row) => row.slice(1, 3))).toEqual([
    ...Array.from({ length: 20 }, (_, n) => [`/k${n} in gw`, "Added"]),
    ["Lane", "What"],
    ["Gap", "Watchglass missed 20 s"],
    ["Changes", "600 changes in gw"],
  ]);
  expect(blocks.join("\n")).toMatch(
    /Nothing is kept from before.*Only changes and gaps.*600 events.*counted, not listed/s,
  );

  const table = await readCsv(await request("timeline.csv", params));
  expect(table.filter(({ kind }) => kind === "caveat")).toHaveLength(2);
  expect(table).toContainEqual(
    expect.objectContaining({ kind: "gap", time: iso(10), until: iso(30) }),
  );
  expect(table.filter(({ kind }) => kind === "changes")).toHaveLength(600);
});

test("CSV lists every node of a mass failure", async () => {
  const addresses = Array.from({ length: 200 }, (_, n) => `n${n}`);
  const story = new Story().upstream("u", addresses).at(40);
  for (const address of addresses) story.node("u", address, "unhealthy");
  const table = await readCsv(await timelineOf(story, 100).request("timeline.csv", { from: 1 }));
  expect(table.map(({ subject }) => subject)).toEqual(addresses.map((address) => `u ${address}`));
});
