import { useMutation } from "@tanstack/react-query";
import { useSend } from "@/components/data/use-send";
import { Failure } from "@/components/ui/notice";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { HeldBack, useSteadyRows } from "@/components/ui/steady-rows";
import { Countdown, Time } from "@/components/ui/time";
import { readWait } from "@/lib/kinds/wait/kind";
import type { Wait } from "@/lib/kinds/wait/wait";
import { isoTime } from "@/lib/model/fields";
import { capitalise, formatDuration } from "@/lib/util/format";
import { useCanWait } from "./use-waits";

export function WaitList({ waits, showKeys }: { waits: Wait[]; showKeys?: boolean }) {
  const { kept, arrived, pointer } = useSteadyRows(waits);
  return (
    <div {...pointer}>
      <HeldBack count={arrived.length} />
      <ul aria-label="Waits" className="divide-y">
        {kept.map(({ row }) => (
          <WaitRow key={row.id} wait={row} showKey={showKeys} />
        ))}
      </ul>
    </div>
  );
}

function WaitRow({ wait, showKey }: { wait: Wait; showKey?: boolean }) {
  const { id, watch, key, startedAt, endedAt, timeoutMs } = wait;
  const canWait = useCanWait();
  const send = useSend();
  const cancel = useMutation({ mutationFn: () => send("DELETE", `waits/${id}`) });
  const goals = wait.for.join(", then ");

  return (
    <li className="space-y-2 px-4 py-3 sm:px-5">
      <div className="grid grid-cols-[minmax(0,1fr)_auto] items-start gap-x-4 gap-y-1.5 @xl:grid-cols-[6.5rem_minmax(0,1fr)_auto]">
        <Status reading={readWait(wait)} />
        <div className="wrap-anywhere @max-xl:order-last @max-xl:col-span-2">
          <p className="flex flex-wrap gap-x-3 font-mono text-xs leading-5">
            {showKey && (
              <PlaceLink
                to={{ view: "watches", watch, object: key }}
                className="font-medium underline decoration-faint underline-offset-2"
              >
                {key}
              </PlaceLink>
            )}
            <span>{goals}</span>
          </p>
          <p className="text-muted">{accountOf(wait)}</p>
        </div>
        <div className="flex h-5 items-center gap-3 text-xs whitespace-nowrap text-muted">
          {endedAt === undefined ? (
            <span>
              times out <Countdown to={isoTime(Date.parse(startedAt) + timeoutMs)} due="now" />
            </span>
          ) : (
            <span>
              <Time at={endedAt} />, after{" "}
              {formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}
            </span>
          )}
          {endedAt === undefined && canWait && (
            <button
              aria-label={`Cancel the wait on ${key} for ${goals}`}
              disabled={cancel.isPending}
              onClick={() => cancel.mutate()}
              className="button text-ink"
            >
              Cancel
            </button>
          )}
        </div>
      </div>
      {cancel.error && endedAt === undefined && (
        <Failure lead="It was not cancelled." error={cancel.error} />
      )}
    </li>
  );
}

function accountOf({ detail, lastSeen, error }: Wait): string {
  if (detail !== undefined) return capitalise(detail);
  const seen = lastSeen === undefined ? "Nothing seen yet" : `Last seen: ${lastSeen}`;
  return error === undefined ? seen : `${seen}. Out of touch: ${error}`;
}
