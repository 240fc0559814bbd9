/** A test for whether every word of a query occurs in some field, whatever the case. */
export function search(query: string): (...fields: (string | undefined)[]) => boolean {
  // Patterns, so that no field of thousands has to be copied into lower case.
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => new RegExp(word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i"));
  return (...fields) => words.every((word) => fields.some((field) => word.test(field ?? "")));
}
