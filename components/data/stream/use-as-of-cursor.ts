import { skipToken, useQuery, useQueryClient } from "@tanstack/react-query";
import type { QueryFunction, QueryKey, SkipToken } from "@tanstack/react-query";
import type { Frame } from "../replay/frame";
import { usePreload, useShown } from "../replay/use-shown";
import { queryKeys } from "./query-keys";

interface Source<Data> {
  queryKey: QueryKey;
  queryFn: QueryFunction<Data> | SkipToken;
}

/** The `live` query, or in replay the `recorded` one of the frame. Neither stands in for the other. */
export function useAsOfCursor<Data>(live: Source<Data>, recorded: (frame: Frame) => Source<Data>) {
  const queries = useQueryClient();
  const { status, frame } = useShown();
  usePreload((next) => queries.query(recorded(next)));
  const awaited: Source<Data> = { queryKey: queryKeys.noFrame, queryFn: skipToken };
  return useQuery(status === "live" ? live : frame ? recorded(frame) : awaited);
}
