import { onTestFinished } from "vitest";

/** Waits for something of the lab to start, and stops it when the test ends. */
export async function stopAfterTest(starting) {
  const started = await starting;
  onTestFinished(() => started.stop(), 30_000);
  return started;
}
