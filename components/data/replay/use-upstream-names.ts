import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { withFormerUpstreams } from "@/lib/core/describe";
import type { StreamEvent } from "@/lib/core/events";
import type { State } from "@/lib/core/state";
import { queryKeys } from "../stream/query-cache";
import { usePart } from "../stream/use-stream";
import { fetchFrame } from "./frame";
import { useRecording, useShown } from "./use-replay";

/** The upstreams that a feed tells of: those at the cursor, and those that it says were removed. */
export function useUpstreamNames(feed: readonly StreamEvent[]): State["upstreams"] {
  const upstreams = usePart("upstreams");
  const recording = useRecording();
  const { frame } = useShown();
  // In an older recording, only the state before a removal has the name.
  const unnamed = feed.find((event) => event.type === "upstream.removed" && !event.name);
  const params = { at: unnamed && Date.parse(unnamed.at) - 1 };
  const { data: before } = useQuery({
    queryKey: queryKeys.replayed(recording.key, "upstreams", params),
    enabled: frame !== undefined && unnamed !== undefined,
    queryFn: async ({ signal }) => [
      ...(await fetchFrame(recording, params, signal)).state.upstreams.values(),
    ],
  });
  return useMemo(() => withFormerUpstreams(upstreams, feed, before), [upstreams, feed, before]);
}
