import type { Interval } from "@/lib/timeline/spans";
import type { State } from "@/lib/core/state";
import type { History } from "../store/journal";
import type { ObjectCache } from "../sources/watch/object-cache";

/** Something that can be replayed: the server's own history, or an incident. */
export interface Recording {
  /** An incident's. */
  title?: string;
  history: History;
  /** Why nothing is being added to it, while that is so. */
  outage?: string;
  /** The moments that can be asked for, in epoch ms. */
  extent: Interval;
  /** The state at its end. */
  latest(): State;
  /** A watch's objects at its end, where they are at hand without asking the history. */
  cacheOf?: (watch: string) => ObjectCache | undefined;
}
