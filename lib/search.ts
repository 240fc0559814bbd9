/** A test for whether every word of a query occurs in some field, whatever the case. */
export function search(query: string): (...fields: (string | undefined)[]) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return (...fields) => {
    const text = fields.join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
