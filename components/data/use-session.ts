import { useQuery } from "@tanstack/react-query";
import type { Session } from "@/lib/protocol/access";
import { fetchApi } from "./stream/fetch-api";
import { queryKeys } from "./stream/query-cache";

/** Who the server takes us for. It is asked again at each reconnect, and the last answer holds. */
export function useSession(): Session | undefined {
  return useQuery({
    queryKey: [...queryKeys.fetched, "session"],
    queryFn: ({ signal }) => fetchApi<Session>("session", {}, signal),
    gcTime: Infinity,
  }).data;
}

export function useCanEdit(): boolean {
  return useSession()?.role === "editor";
}

const KEY = "watchglass.author";

// A browser may refuse its storage, as in a frame. The name is then typed each time.

export function rememberedAuthor(): string {
  try {
    return localStorage.getItem(KEY) ?? "";
  } catch {
    return "";
  }
}

export function rememberAuthor(author: string): void {
  try {
    localStorage.setItem(KEY, author);
  } catch {
    return;
  }
}
