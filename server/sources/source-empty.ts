import type { FindingSpec } from "@/lib/kinds/finding/finding";
import { pause } from "../util/signals";
import type { SourceContext } from "./context";
import { syncFindings } from "./sync-findings";

const TICK_MS = 250;
/** While a watch stays empty, the pause between looks at its source doubles from one to the other. */
const LOOK_MS = { first: 1000, most: 30_000 };

/** Says why it is wrong that a watch finds nothing, if it is. It rejects when it cannot tell. */
type Look = (signal: AbortSignal) => Promise<string | undefined>;

/** Keeps a watch's `source_empty` finding until the signal aborts. A watch with objects costs no look. */
export async function reportIfEmpty(
  watch: string,
  look: Look,
  { reporter, state, watches, signal }: SourceContext,
): Promise<void> {
  const topic = { id: `source_empty:${watch}`, kind: "source_empty", source: watch } as const;
  let standing: FindingSpec[] = [];
  let next = { at: 0, pauseMs: LOOK_MS.first };
  const isEmpty = () => watches.cacheOf(watch)?.entries.size === 0;

  function report(message: string | undefined): void {
    const before = standing;
    standing = message === undefined ? [] : [{ ...topic, message }];
    syncFindings(reporter, before, standing);
  }

  while (!signal.aborted) {
    if (!isEmpty()) {
      report(undefined);
      next = { at: 0, pauseMs: LOOK_MS.first };
    } else if (performance.now() >= next.at && state().watches.get(watch)?.status === "live") {
      const message = await look(signal).catch(() => standing[0]?.message);
      if (isEmpty()) report(message);
      const { pauseMs } = next;
      next = { at: performance.now() + pauseMs, pauseMs: Math.min(pauseMs * 2, LOOK_MS.most) };
    }
    await pause(TICK_MS, signal);
  }
  if (standing.length > 0) reporter.emit({ type: "finding.cleared", id: topic.id });
}
