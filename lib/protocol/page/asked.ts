import { z } from "zod";
import type { Tone } from "../../model/assessment";
import { labelMap } from "../../model/labels";

/** How many rows of the list of nodes a page holds. */
export const LIST_ROWS = 200;
/** Each word of a search is a pass over every row. */
export const LONGEST_SEARCH = 500;

export const nodeFilters = ["all", "down", "doubtful", "healthy", "unchecked"] as const;
export type NodeFilter = (typeof nodeFilters)[number];

export const filterOf: Record<Tone, NodeFilter> = {
  bad: "down",
  warn: "doubtful",
  stale: "doubtful",
  unknown: "doubtful",
  busy: "doubtful",
  off: "unchecked",
  ok: "healthy",
};

const scope = z.object({ labels: labelMap.optional(), group: z.string().optional() });
/** A label selector, and the name of the label to group by. */
export type Scope = z.infer<typeof scope>;

const q = z.string().max(LONGEST_SEARCH);

/** What a page wants to know that takes the whole state to answer. `questions` answers each. */
export const askedSchema = z
  .object({
    verdict: scope,
    lanes: scope.pick({ labels: true }),
    fleet: z.object({}),
    healthy: scope,
    found: scope.extend({ q }),
    nodeList: scope.extend({
      q,
      show: z.enum(nodeFilters),
      from: z.int().nonnegative(),
      reveal: z.string().optional(),
      /** The ids of the rows that are kept in place under the pointer. */
      held: z.array(z.string()).max(LIST_ROWS).optional(),
    }),
    node: z.object({ key: z.string() }),
  })
  .partial();
export type Asked = z.infer<typeof askedSchema>;

/** Answered unless the page asks otherwise, so that each view opens at once, and with the link down. */
export const alwaysAsked: Asked = {
  verdict: {},
  lanes: {},
  fleet: {},
  healthy: {},
  nodeList: { q: "", show: "all", from: 0 },
};
