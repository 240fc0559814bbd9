import { z } from "zod";

const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/i;
const MIN_BYTES = 1024 ** 2;
const RULE = "must be a size, such as 500MB or 2GiB";

/** `MB` counts in thousands and `MiB` in 1024s. The `B` may be left out, as in Kubernetes. */
function parseSize(text: string): number | undefined {
  const [, amount, prefix, binary] = SIZE.exec(text) ?? [];
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}

export const byteSize = z.union([z.string(), z.number()], RULE).transform((value, context) => {
  const bytes = parseSize(String(value).trim());
  if (bytes !== undefined && bytes >= MIN_BYTES) return bytes;
  context.addIssue(bytes === undefined ? RULE : "must be at least 1MiB");
  return z.NEVER;
});
