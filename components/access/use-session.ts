import { useQuery } from "@tanstack/react-query";
import type { Session } from "@/lib/access";
import { fetchApi } from "../stream/fetch-api";
import { queryKeys } from "../stream/query-keys";

/** Who the server takes us for. It is asked again after every reconnect. */
export function useSession(): Session | undefined {
  return useQuery({
    queryKey: [...queryKeys.fetched, "session"],
    queryFn: ({ signal }) => fetchApi<Session>("session", {}, signal),
  }).data;
}

export function useCanEdit(): boolean {
  return useSession()?.role === "editor";
}
