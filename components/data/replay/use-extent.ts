import type { Interval } from "@/lib/util/interval";
import { useLiveLink } from "../stream/use-live";
import { useKept } from "./use-kept";
import { useReplay } from "./use-replay";

/** The moments that the cursor can go to. In the server's own history, `to` moves every second. */
export function useExtent(): Interval | undefined {
  const { data: kept } = useKept(useReplay().incident);
  const link = useLiveLink();
  if (!kept || kept.incident || link.status === "connecting") return kept;
  return { from: kept.from, to: Math.max(kept.to, link.heardAt) };
}
