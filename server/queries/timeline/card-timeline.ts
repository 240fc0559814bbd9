import { kindOf } from "@/lib/core/state";
import { hasSelector, type Card, type CardTimeline } from "@/lib/protocol/cards/card";
import { cardScope } from "@/lib/protocol/cards/project";
import { LaneTicks, layLanes, Tracks } from "@/lib/timeline/lanes";
import { noFilter, type TimelineEntry } from "@/lib/timeline/timeline";
import type { LaneMember } from "@/lib/timeline/turns";
import { roundStep } from "@/lib/timeline/zoom";
import { intervalOf, overlap } from "@/lib/util/interval";
import type { Recording } from "../recording";
import { gapsIn, joinGaps } from "./build-timeline";
import { scanHealth } from "./scan-health";

const BUCKETS = 240;

/**
 * The last stretch of each thing on a card. The full timeline's search also reads what happened,
 * and its entries and suggestions join things up, so neither could be held to a filter.
 */
export async function cardTimeline(
  recording: Recording,
  { card, lengthMs }: { card: Card; lengthMs: number },
  signal: AbortSignal,
): Promise<CardTimeline> {
  const { history, extent: kept } = recording;
  const wanted = { from: kept.to - lengthMs, to: kept.to };
  const range = overlap(wanted, kept);
  const bucketMs = roundStep(wanted, BUCKETS);
  const gaps = gapsIn(history, range).map(intervalOf);

  const tracks = new Tracks(range, bucketMs, gaps);
  const resyncs = new LaneTicks(bucketMs);
  const onEntry = (entry: TimelineEntry) => entry.kind === "watches" && resyncs.addEntry(entry);
  await scanHealth(history, range, { tracks, onEntry }, signal);

  const scope = cardScope(card, recording.latest());
  /** What has been removed since is known only by its name. */
  function isShown({ table, id, name, group }: LaneMember): boolean {
    if (table === "findings" || !scope.is(kindOf(table).cards)) return false;
    if (scope.shows(table, id)) return true;
    // Its labels went with it, but a node had those of its upstream.
    const mayBeOurs =
      !hasSelector(card) || (table === "nodes" && scope.shows("upstreams", group?.id));
    return mayBeOurs && scope.picks([card.view], name, group?.id, group?.name);
  }
  const own = tracks.finish().filter(({ member }) => isShown(member));
  return {
    ...{ ...wanted, kept, bucketMs },
    lanes: layLanes(own, { range, bucketMs, isLatest: true, ticks: resyncs, filter: noFilter }),
    gaps: joinGaps(gaps, range, bucketMs),
  };
}
