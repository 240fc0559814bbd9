import { changeEvents } from "@/components/data/replay/find-change";
import { usePlayer } from "@/components/data/replay/use-player";
import type { FeedFilter } from "@/components/data/stream/feed";
import { useFeed } from "@/components/data/stream/use-fetched";
import { usePart } from "@/components/data/stream/use-stream";
import { cx } from "@/components/ui/cx";
import { Mark } from "@/components/ui/status";
import { Ago } from "@/components/ui/time";
import { describeEvent } from "@/lib/core/describe";

/** Some of these are only bookkeeping, so one would not do. */
const newest: FeedFilter = { types: changeEvents, limit: 10 };

/** The newest change as of the cursor, so that a step says where it has landed. */
export function LastChange({ className }: { className?: string }) {
  const { playing, stuck } = usePlayer();
  const upstreams = usePart("upstreams");
  const [change] = (useFeed(newest).data ?? []).flatMap((event) => {
    const told = describeEvent(event, upstreams);
    return told ? [{ ...told, at: event.at }] : [];
  });
  return (
    <p
      aria-live={playing ? "off" : "polite"}
      className={cx("flex min-w-0 flex-1 basis-24 items-center gap-1.5", className)}
    >
      {stuck ??
        (change && (
          <>
            <Mark of={change.mark} />
            <span title={change.detail} className="truncate">
              {change.subject} {change.happened}, <Ago at={change.at} />
            </span>
          </>
        ))}
    </p>
  );
}
