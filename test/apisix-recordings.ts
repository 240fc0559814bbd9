import { readFileSync } from "node:fs";

export const versions = ["3.2.2", "3.6.0", "3.18.0"];

/** The lines of a recording of real APISIX, such as `3.6.0/restart`. */
export function recording(name) {
  const text = readFileSync(new URL(`data/apisix/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The reply to a path in the first phase that starts so. */
export function recordedReply(name, phase, path) {
  const lines = recording(name).filter((line) => line.path === path);
  return lines.find((line) => line.phase.startsWith(phase)).body;
}
