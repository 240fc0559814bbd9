import { QueryClientProvider } from "@tanstack/react-query";
import { createContext, use, useEffect, useState, type ReactNode } from "react";
import type { Interests } from "@/lib/protocol/socket";
import { useIsLive } from "../replay/use-replay";
import { Asks } from "./asks";
import { createQueryClient } from "./query-cache";
import { openSocket } from "./connection";
import { StreamClient } from "./stream-client";

const StreamContext = createContext<StreamClient | undefined>(undefined);
const AsksContext = createContext(new Asks());

export const useAsks = () => use(AsksContext);

interface Props {
  /** For the socket's address, where a card says what it is. A page has none. It is read once. */
  query?: Record<string, string>;
  children: ReactNode;
}

export function StreamProvider({ query, children }: Props) {
  const [queries] = useState(createQueryClient);
  const [asks] = useState(() => new Asks());
  const isCard = query !== undefined;
  const [client] = useState(() =>
    typeof window === "undefined"
      ? undefined
      : new StreamClient(openSocket(window.location.origin, query), queries),
  );

  useEffect(() => {
    const running = new AbortController();
    client?.start(running.signal, isCard ? undefined : asks);
    return () => running.abort();
  }, [client, isCard, asks]);

  return (
    <QueryClientProvider client={queries}>
      <StreamContext value={client}>
        <AsksContext value={asks}>{children}</AsksContext>
      </StreamContext>
    </QueryClientProvider>
  );
}

/** Asks the server for the details of one thing, for as long as the component shows it live. */
export function useFollow<Kind extends keyof Interests>(kind: Kind, id: Interests[Kind][number]) {
  const client = use(StreamContext);
  const live = useIsLive();
  useEffect(() => (live ? client?.follow({ [kind]: [id] }) : undefined), [client, live, kind, id]);
}
