import { isDeepStrictEqual } from "node:util";
import type { Config } from "./config";
import type { Problem } from "./config-error";
import { valueAt, type DataPath } from "./data-path";
import { exampleFor } from "./example-for";

const RULE = "has changed, and that needs a restart: restart Watchglass, or change it back";

/** The changes that a running server cannot take: its socket, its guards and its journal's place. */
export function needsRestart(running: Config, next: Config): Problem[] {
  const serverKeys = Object.keys({ ...running.server, ...next.server });
  const fixed: DataPath[] = [
    ...serverKeys.map((key) => ["server", key]),
    ["auth"],
    ["history", "dir"],
  ];
  return fixed
    .filter((path) => !isDeepStrictEqual(valueAt(running, path), valueAt(next, path)))
    .map((path) => ({ path, rule: RULE, example: exampleFor(path) }));
}
