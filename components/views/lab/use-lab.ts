import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import type { LabState } from "@/lib/protocol/lab";
import { useIsLive } from "@/components/data/replay/use-shown";
import { sendApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-keys";
import { useLiveRun, useLiveStatus } from "@/components/data/stream/use-live";

/** The lab as the socket last told of it. It is not recorded, and so does not follow the cursor. */
export function useLab(): LabState | undefined {
  const { demo } = useLiveRun();
  const { data } = useQuery<LabState>({ queryKey: queryKeys.lab, queryFn: skipToken });
  return demo ? data : undefined;
}

/** Whether the page shows the lab as it is now, and so may act on it. */
export function useIsCurrent(): boolean {
  const isLive = useIsLive();
  return useLiveStatus() === "live" && isLive;
}

export interface Order {
  method?: "PUT" | "DELETE";
  route: string;
  body?: object;
}

/** Tells the lab to do something. What comes of it arrives by the socket, in order. */
export function useOrder() {
  return useMutation({
    mutationFn: ({ method, route, body }: Order) => sendApi(method ?? "POST", `lab/${route}`, body),
  });
}
