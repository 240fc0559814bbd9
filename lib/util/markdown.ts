import type { PhrasingContent, RootContent, TableRow } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";

// Markdown in which every text renders as itself.

/**
 * GitHub and others find addresses, mentions, references, emoji and maths after they have undone
 * every escape. Only a code span stops them.
 */
const LINKABLE = /:\/\/|www\.|@|[^.]\.\p{L}{2}|#\w|(?<!\d):[\w+-]+:|\$|^\/\//iu;
/** What a code span in a table can hold without an escape. */
const WORD = /([^\s|\\`]+)/;

export function markdown(children: RootContent[]): string {
  const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
  return toMarkdown({ type: "root", children }, { extensions, bullet: "-" });
}

export function list(items: string[]): RootContent {
  const children = items.map((text) => ({
    type: "listItem" as const,
    children: [paragraph(text)],
  }));
  return { type: "list", spread: false, children };
}

export function table(head: string[], rows: string[][]): RootContent {
  return { type: "table", children: [head, ...rows].map(tableRow) };
}

function tableRow(cells: string[]): TableRow {
  const children = cells.map((cell) => ({ type: "tableCell" as const, children: inert(cell) }));
  return { type: "tableRow", children };
}

export function heading(depth: 2 | 3, text: string) {
  return { type: "heading" as const, depth, children: inert(text) };
}

export function paragraph(text: string) {
  return { type: "paragraph" as const, children: inert(text) };
}

/** Text that renders as itself. */
function inert(text: string): PhrasingContent[] {
  const lines = text.trim().split(/\r\n?|\n/);
  return lines.flatMap((line, index) => [
    ...(index > 0 ? [{ type: "html" as const, value: "<br>" }] : []),
    ...inertLine(line),
  ]);
}

function inertLine(line: string): PhrasingContent[] {
  const nodes: PhrasingContent[] = [];
  for (const value of line.split(WORD).filter(Boolean)) {
    const last = nodes.at(-1);
    if (WORD.test(value) && LINKABLE.test(value)) nodes.push({ type: "inlineCode", value });
    else if (last?.type === "text") last.value += value;
    else nodes.push({ type: "text", value });
  }
  return nodes;
}
