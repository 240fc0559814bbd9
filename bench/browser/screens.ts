import { formatNumber } from "@/lib/util/format";
import type { Sight } from "./page-gauge";

/** A view, and how to tell from its text that it shows what it should. */
export interface Screen {
  name: string;
  path: string;
  /** Real rows, as opposed to a skeleton. */
  rows: Sight;
  /** So many nodes are down, and all the others are healthy. */
  down: (count: number, of: number) => Sight[];
  /** A search has found so many nodes. */
  found: (count: number, query: string) => Sight;
}

export const live: Sight = { selector: '[aria-label="Link to the server"]', pattern: "^Live$" };

/** The nodes that fail are all that their upstreams have. */
export const FRAGILE_ENTRY = "[\\d,]+ upstreams have no healthy node";

/** The Overview lists this many of what it finds, and counts the rest. */
const LISTED = 25;

export const overview: Screen = {
  name: "Overview",
  path: "/",
  rows: { selector: 'section[aria-label="Timeline"] [data-row]', pattern: "-\\d+" },
  down: (count, of) => [
    {
      selector: "h1",
      pattern: count > 0 ? `^${FRAGILE_ENTRY}\\.` : "^Everything checked is healthy",
    },
    {
      selector: "#view",
      pattern: `nodes${formatNumber(of - count)} of ${formatNumber(of)} healthy`,
    },
  ],
  found(count, query) {
    if (query === "") return { selector: 'section[aria-label="Needs attention"]', pattern: "." };
    const section = 'section[aria-label="Found"]';
    return count > LISTED
      ? { selector: section, pattern: `And ${formatNumber(count - LISTED)} more` }
      : { selector: `${section} li:nth-child(${count}):last-child`, pattern: query };
  },
};

const filters = '[aria-label="Show"]';

const upstreams: Screen = {
  name: "Upstreams",
  path: "/upstreams",
  rows: { selector: 'section[aria-label="Upstreams"] li [data-row]', pattern: ":\\d+" },
  down: (count, of) => [
    { selector: filters, pattern: `Down ${formatNumber(count)}In doubt 0Healthy` },
    { selector: filters, pattern: `Healthy ${formatNumber(of - count)}Unchecked` },
  ],
  found: (count) => ({ selector: filters, pattern: `All ${formatNumber(count)}Down` }),
};

export const screens = [overview, upstreams];
