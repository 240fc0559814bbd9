import { useEffect, useMemo, useRef, useState } from "react";
import { useUsualRange } from "@/components/data/address/use-preferences";
import { pushParams, setParams, useChoice, useParam } from "@/components/data/address/address";
import { useExtent } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { useLiveLink } from "@/components/data/stream/use-live";
import { isoTime } from "@/lib/model/fields";
import { around, endingBy, parseRange, presets, zoom } from "@/lib/timeline/zoom";
import { floorTo, type Interval } from "@/lib/util/interval";

/** Browsers refuse a page that rewrites its address at every turn of a wheel. */
const SETTLE_MS = 150;

export interface ViewRange {
  /** What is on screen. */
  range: Interval;
  /** What to ask the server for. It lags behind `range` during a gesture. */
  settled: Interval;
  /** The preset, while the range follows the clock. */
  following?: keyof typeof presets;
  /** Goes to a range in a step that Back undoes. */
  show: (range: Interval) => void;
  /** Goes to a range as part of a gesture. */
  slide: (change: (range: Interval) => Interval) => void;
  /** Fixes the range where it is. */
  pin: () => void;
}

const usePreset = () =>
  useChoice("last", [useUsualRange(), "1m", "5m", "15m", "1h", "6h", "24h", "7d"]);

const toParams = ({ from, to }: Interval) => ({ from: isoTime(from), to: isoTime(to) });

/** The stretch of time that the timeline shows: the address's, or else the one to start from. */
export function useViewRange(): ViewRange {
  const { at, incident } = useReplay();
  const extent = useExtent();
  const link = useLiveLink();
  const [preset] = usePreset();
  const given = parseRange(useParam("from"), useParam("to"));
  const now = link.status === "connecting" ? 0 : Math.floor(link.now);
  const length = presets[preset];

  function chosen(): Interval {
    if (given) return zoom(given, 1);
    if (incident !== undefined && extent) return around(extent, 0);
    if (at === undefined) return { from: now - length, to: now };
    // It turns a page at a time, so that playing does not ask again for every frame.
    const from = floorTo(at, length / 2) - length / 4;
    return { from, to: from + length };
  }
  const { from, to } = chosen();
  const settled = useMemo(() => ({ from, to }), [from, to]);

  const address = given && `${given.from}/${given.to}`;
  const [draft, setDraft] = useState<{ range: Interval; address?: string }>();
  if (draft && draft.address !== address) setDraft(undefined);
  const range = draft?.range ?? settled;

  const gesture = useRef<{ range: Interval; timer: ReturnType<typeof setTimeout> }>(undefined);
  useEffect(() => () => clearTimeout(gesture.current?.timer), []);
  const bounded = (next: Interval) => endingBy(next, Math.max(now, extent?.to ?? 0, range.to));

  return {
    range,
    settled,
    following: given === undefined && at === undefined ? preset : undefined,
    show: (next) => pushParams(toParams(bounded(next))),
    slide(change) {
      clearTimeout(gesture.current?.timer);
      const next = bounded(change(gesture.current?.range ?? range));
      const timer = setTimeout(() => {
        gesture.current = undefined;
        setParams(toParams(next));
        if (address === `${next.from}/${next.to}`) setDraft(undefined);
      }, SETTLE_MS);
      gesture.current = { range: next, timer };
      setDraft({ range: next, address });
    },
    pin() {
      if (!given) setParams(toParams(range));
    },
  };
}
