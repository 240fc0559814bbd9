import { onTestFinished } from "vitest";
import { scratchDir } from "@/server/util/folders";

/** An empty folder that goes when the test ends. */
export function scratchForTest() {
  const { path, remove } = scratchDir("test");
  onTestFinished(remove);
  return path;
}
