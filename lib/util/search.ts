/** A test for whether every word of a query occurs in some field, whatever the case. */
export function search(query: string): (...fields: (string | undefined)[]) => boolean {
  // Patterns, so that no field of thousands has to be copied into lower case.
  const words = wordsOf(query).map(
    (word) => new RegExp(word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i"),
  );
  return (...fields) => words.every((word) => fields.some((field) => word.test(field ?? "")));
}

export function wordsOf(query: string): string[] {
  return query.split(/\s+/).filter(Boolean);
}

/** A test for a whole text, where `*` stands for any. A regular expression could backtrack for ages. */
export function wildcard(pattern: string): (text: string) => boolean {
  const parts = pattern.split("*");
  return (text) => fits(text, parts);
}

function fits(text: string, parts: readonly string[]): boolean {
  const first = parts[0] ?? "";
  if (parts.length === 1) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = text.indexOf(part, from);
    if (found === -1) return false;
    from = found + part.length;
  }
  return text.slice(from).endsWith(parts.at(-1) ?? "");
}
