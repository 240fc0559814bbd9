import { isAlias, isMap, isNode, isScalar, isSeq, type Document, type ErrorCode } from "yaml";

export interface YamlFault {
  code: ErrorCode;
  offset: number;
}

/**
 * Puts each alias's target in its place, and finds the keys that are given twice, in one pass. The
 * parser searches the whole document for each alias, and the whole map for each key.
 *
 * `values` is how many the document holds with every alias written out.
 */
export function linkAliases(document: Document): { faults: YamlFault[]; values: number } {
  const faults: YamlFault[] = [];
  /** `values` is absent until the node is over, so an alias inside its own target finds none. */
  const anchors = new Map<string, { node: unknown; values?: number }>();
  let values = 0;

  function link(node: unknown): unknown {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      values += target?.values ?? 0;
      if (target?.values !== undefined) return target.node;
      faults.push({ code: "BAD_ALIAS", offset: node.range?.[0] ?? 0 });
      return node;
    }
    if (!isNode(node)) return node;
    const before = values++;
    const anchor: { node: unknown; values?: number } = { node };
    if (node.anchor) anchors.set(node.anchor, anchor);
    if (isSeq(node)) node.items = node.items.map(link);
    if (isMap(node)) {
      const keys = new Set<unknown>();
      for (const pair of node.items) {
        const key = link(pair.key);
        if (isScalar(key) && keys.size === keys.add(key.value).size) {
          faults.push({ code: "DUPLICATE_KEY", offset: key.range?.[0] ?? 0 });
        }
        pair.value = link(pair.value);
      }
    }
    anchor.values = values - before;
    return node;
  }

  link(document.contents);
  return { faults, values };
}
