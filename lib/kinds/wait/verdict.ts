import { fieldOf } from "./json-path";

/** What an object says about a goal. `failed` means that waiting longer is of no use. */
export interface Verdict {
  state: "met" | "pending" | "failed";
  seen: string;
}

/** Holds a verdict back while the status that it rests on describes an older spec. */
export function unlessOutdated(verdict: Verdict, object: unknown, observed: unknown): Verdict {
  const generation = fieldOf(object, "metadata", "generation");
  if (typeof observed !== "number" || typeof generation !== "number") return verdict;
  if (observed >= generation) return verdict;
  const lag = `generation ${generation} has not been observed yet`;
  return { state: "pending", seen: `${lag}; as of generation ${observed}, ${verdict.seen}` };
}
