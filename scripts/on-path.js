import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * Where PATH has the first of these programs that it has.
 * @param {string[]} names
 */
export function onPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** The headless shell comes first: the full browser draws a window of its own for every test. */
export function chromiumOnPath() {
  return onPath("chromium-headless-shell", "chromium", "chromium-browser");
}
