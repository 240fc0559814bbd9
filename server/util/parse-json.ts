/** `JSON.parse` quotes its input when it fails, and that may be a secret, so its error is dropped. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
