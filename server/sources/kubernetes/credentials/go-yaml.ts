import yaml from "js-yaml";

/** Merge keys, no dates, and a tag of somebody's own means nothing. */
const schema = yaml.CORE_SCHEMA.extend({
  implicit: [(yaml as unknown as { types: { merge: yaml.Type } }).types.merge],
  explicit: (["scalar", "sequence", "mapping"] as const).map(
    (kind) => new yaml.Type("!", { kind, multi: true }),
  ),
});

/**
 * Reads YAML as client-go does: only the first document, and the last of two equal keys. It uses the
 * official client's parser, since the config's holds to the specification where Go's does not, as on
 * a list in brackets whose lines are not indented. A fault gives only its line, because the parser's
 * words quote the lines around it, and those may hold a token.
 */
export function parseGoYaml(
  text: string,
): { data: unknown } | { data?: never; faultAt: number | undefined } {
  try {
    return { data: yaml.load(firstDocument(text), { schema, json: true }) };
  } catch (error) {
    const line = (error as Partial<yaml.YAMLException>).mark?.line;
    return { faultAt: line === undefined ? undefined : line + 1 };
  }
}

/** A marker at the start of a line ends a document, wherever it stands. */
function firstDocument(text: string): string {
  const marker = /^(?:---|\.\.\.)(?!\S)/gm;
  marker.lastIndex = text.search(/^[ \t]*[^\s#%]/m) + 1;
  return text.slice(0, marker.exec(text)?.index);
}
