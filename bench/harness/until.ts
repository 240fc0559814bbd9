import { waitFor } from "@/soak/wait-for";

const LIMIT_MS = 120_000;

/** Fails the benchmark, naming what never came. */
export async function until(
  what: string,
  signal: AbortSignal,
  condition: () => boolean | Promise<boolean>,
): Promise<void> {
  if (!(await waitFor(condition, LIMIT_MS, signal))) throw new Error(`waited in vain for ${what}`);
}
