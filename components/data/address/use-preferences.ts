import type { TimeWindow } from "@/lib/timeline/spans";
import { RECENT_MS } from "@/lib/model/trail";
import { useClock, usePart } from "../stream/use-stream";
import { setParams, useChoice, useParam } from "./address";

const ranges = { "15m": RECENT_MS, "5m": 5 * 60_000, "1m": 60_000 };
const names = ["1m", "5m", "15m"] as const;
type Range = keyof typeof ranges;

export const useTheme = () => useChoice("theme", ["system", "light", "dark"]);
export const useTimeZone = () => useChoice("tz", ["local", "utc"]);

/** 15 minutes. A young demo would be nearly all hatching, so it starts closer in. */
export function useUsualRange(): Range {
  const { demo, startedAt } = usePart("run");
  const age = useClock().now - Date.parse(startedAt);
  return (demo && names.find((name) => age < ranges[name])) || "15m";
}

export function useRange(): [Range, (range: string) => void] {
  const usual = useUsualRange();
  const given = useParam("range");
  return [names.find((name) => name === given) ?? usual, (range) => setParams({ range })];
}

export const longRanges = ["1h", "6h", "24h", "7d"] as const;

/** Set when the address asks for more than strips hold. Only charts follow it. */
export function useLongRange() {
  const given = useParam("range");
  return longRanges.find((name) => name === given);
}

/** The stretch of time that strips and charts show. It moves every second. */
export function useTimeWindow(): TimeWindow {
  const { now, asOf } = useClock();
  const [range] = useRange();
  return { from: now - ranges[range], to: now, knownUntil: asOf, gaps: usePart("gaps") };
}
