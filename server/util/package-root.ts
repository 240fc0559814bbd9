import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The folder with our package.json, whether this runs from the source or from the bundle. */
export function packageRoot(dir = import.meta.dirname): string {
  return existsSync(join(dir, "package.json")) || dir === dirname(dir)
    ? dir
    : packageRoot(dirname(dir));
}
