import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");
const manual = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".md"))
  .map((file) => join("docs", file));
const pages = ["README.md", "CONTRIBUTING.md", ...manual];

const markdown = new MarkdownIt();
const tokensOf = new Map(
  pages.map((page) => [page, markdown.parse(readFileSync(join(root, page), "utf8"), {})]),
);

/** As GitHub makes them from the headings. */
function anchorsOf(page) {
  return (tokensOf.get(page) ?? [])
    .filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((text) =>
      text
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
}

function linksOf(page) {
  return tokensOf
    .get(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((href) => !URL.canParse(href))
    .map((href) => {
      const [path, anchor] = decodeURI(href).split("#");
      return { href, anchor, file: path === "" ? page : join(dirname(page), path) };
    });
}

function leadsSomewhere({ file, anchor }) {
  return existsSync(join(root, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test("every relative link and anchor in the manual leads somewhere", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page)
      .filter((link) => !leadsSomewhere(link))
      .map(({ href }) => `${page}: ${href}`),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});
