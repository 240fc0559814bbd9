import { formatLabels, parseLabels, type Labels } from "@/lib/model/labels";
import type { Scope } from "@/lib/protocol/page/asked";
import { pushParams, useParam } from "./address";

let last: { text: string; selector: Labels | undefined } | undefined;

/**
 * The address's `labels`, or nothing when it asks for none or cannot be read. Every caller gets the
 * same object, so what is worked out for a selector is worked out once.
 */
export function useSelector(): Labels | undefined {
  return selectorOf(useParam("labels") ?? "");
}

function selectorOf(text: string): Labels | undefined {
  if (last?.text !== text) {
    const labels = parseLabels(text) ?? {};
    last = { text, selector: Object.keys(labels).length > 0 ? labels : undefined };
  }
  return last.selector;
}

export function setSelector(selector: Labels): void {
  pushParams({ labels: formatLabels(selector, ",") });
}

/** The name of the label that lists are grouped by. */
export const useGroupLabel = () => useParam("group");

/** The selector and the grouping, as a question takes them. */
export function useScope(): Scope {
  return { labels: useSelector(), group: useGroupLabel() };
}

/** Changes whenever the search, the selector or the grouping does. */
export function useFilterKey(): string {
  return [useParam("q"), useParam("labels"), useParam("group")].join("\n");
}
