import { fieldOf } from "./json-path";

/** What an object says about a goal. `failed` means that waiting longer is of no use. */
export interface Verdict {
  state: "met" | "pending" | "failed";
  seen: string;
  /** The generation that the status behind it describes, where that says. */
  observed?: unknown;
  /** It would be met, if that generation were the object's own. */
  isHeldUp?: boolean;
}

/** Holds a verdict back while the status that it rests on describes an older spec. */
export function unlessOutdated({ observed, ...verdict }: Verdict, object: unknown): Verdict {
  const generation = fieldOf(object, "metadata", "generation");
  if (typeof observed !== "number" || typeof generation !== "number") return verdict;
  if (observed >= generation) return verdict;
  const lag = `generation ${generation} has not been observed yet`;
  const seen = `${lag}; as of generation ${observed}, ${verdict.seen}`;
  return { state: "pending", seen, ...(verdict.state === "met" && { isHeldUp: true }) };
}
