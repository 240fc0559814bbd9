import { useCanAsk } from "../data/stream/use-answer";
import { Skeleton } from "./fetched";
import { Notice } from "./notice";

/** Stands where an answer of the server's would be. `what` is "this search". */
export function Unanswered({ what }: { what: string }) {
  if (useCanAsk()) return <Skeleton what={what} />;
  return (
    <div role="status" className="p-4">
      <Notice tone="stale">
        The server cannot be reached, so {what} cannot be shown until it is back.
      </Notice>
    </div>
  );
}
