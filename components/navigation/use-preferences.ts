import type { TimeWindow } from "@/lib/recent/spans";
import { RECENT_MS } from "@/lib/trail";
import { useClock, usePart } from "../stream/use-stream";
import { useChoice } from "./use-url";

const ranges = { "15m": RECENT_MS, "5m": 5 * 60_000, "1m": 60_000 };

export const useTheme = () => useChoice("theme", ["system", "light", "dark"]);
export const useTimeZone = () => useChoice("tz", ["local", "utc"]);
export const useRange = () => useChoice("range", ["15m", "5m", "1m"]);

/** The stretch of time that strips and charts show. It moves every second. */
export function useTimeWindow(): TimeWindow {
  const { now, asOf } = useClock();
  const [range] = useRange();
  return { from: now - ranges[range], to: now, knownUntil: asOf, gaps: usePart("gaps") };
}
