import { isBefore } from "@/lib/util/revision";
import type { WatchEvent } from "./replies";

/** The events after a revision, in runs of about `size`. A revision is atomic, so none is cut. */
export function* wholeRevisions(events: Iterable<WatchEvent>, after: string, size: number) {
  let run: WatchEvent[] = [];
  let revision = after;
  for (const event of events) {
    const { mod_revision: next } = event.kv;
    if (!isBefore(after, next)) continue;
    if (next !== revision && run.length >= size) {
      yield { revision, run };
      run = [];
    }
    run.push(event);
    revision = next;
  }
  if (run.length > 0) yield { revision, run };
}
