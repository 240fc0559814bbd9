import { RefreshCw, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCanAsk } from "../data/stream/use-answer";
import { Notice, Reason } from "./notice";

interface FetchedProps<Data> {
  query: {
    data: Data | undefined;
    error: Error | null;
    isRefetching: boolean;
    refetch: () => unknown;
  };
  /** What is being loaded: "the resyncs". */
  what: string;
  children: (data: Data) => ReactNode;
}

/** There is no use in it while the link to the server is down. */
function TryAgain({ onClick }: { onClick: () => void }) {
  const canAsk = useCanAsk();
  return (
    <button className="font-medium underline disabled:hidden" disabled={!canAsk} onClick={onClick}>
      Try again
    </button>
  );
}

/** The loading and error states of something that is read over HTTP. */
export function Fetched<Data>({ query, what, children }: FetchedProps<Data>) {
  if (query.error) {
    return (
      <div role="alert" className="p-4">
        <Notice tone="warn">
          Could not load {what}. <Reason error={query.error} />{" "}
          <TryAgain onClick={() => query.refetch()} />
        </Notice>
      </div>
    );
  }
  if (query.data === undefined) return <Skeleton what={what} />;
  return (
    <>
      {query.isRefetching && <Overlay Icon={RefreshCw}>Catching up</Overlay>}
      {children(query.data)}
    </>
  );
}

/** Stands in for a whole view. */
export function Loading({ what }: { what: string }) {
  return (
    <div className="flex-1 p-3 sm:p-5">
      <div className="card h-full">
        <Skeleton what={what} />
      </div>
    </div>
  );
}

export function Skeleton({ what }: { what: string }) {
  return (
    <div role="status" aria-label={`Loading ${what}`} className="animate-pulse space-y-3 p-4">
      <div className="h-3.5 w-2/3 rounded-sm bg-line" />
      <div className="h-3.5 w-5/6 rounded-sm bg-line" />
      <div className="h-3.5 w-1/2 rounded-sm bg-line" />
    </div>
  );
}

/** Says why the list below is not quite current, without moving its rows. */
export function Overlay({ Icon, children }: { Icon: LucideIcon; children: ReactNode }) {
  return (
    <div className="pointer-events-none sticky top-0 z-10 flex h-0 justify-center">
      <span className="mt-1.5 flex h-6 items-center gap-1.5 rounded-full bg-ink px-2.5 text-xs font-medium text-surface shadow-md">
        <Icon aria-hidden className="size-3" />
        {children}
      </span>
    </div>
  );
}
