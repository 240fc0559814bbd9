import { useMutation } from "@tanstack/react-query";
import { Popover } from "radix-ui";
import { formatLabels } from "@/lib/model/labels";
import { useSend } from "@/components/data/use-send";
import { useClock } from "@/components/data/stream/use-stream";
import { Failure } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { Popup } from "@/components/ui/controls";
import { Ago, Countdown, Time } from "@/components/ui/time";
import { ruleOf } from "@/lib/alerts/rules";
import { isActive, isOpen, type Silence } from "@/lib/alerts/silence";
import { useSignature } from "./use-signature";

const PAST_SHOWN = 5;

export function SilenceList({ silences, canEdit }: { silences: Silence[]; canEdit: boolean }) {
  const { asOf } = useClock();
  const active = silences.filter((silence) => isOpen(silence, asOf));
  const past = silences.filter((silence) => !isOpen(silence, asOf)).slice(0, PAST_SHOWN);
  return (
    <Panel title="Silences" className="">
      <ul className="divide-y wrap-anywhere">
        {active.map((silence) => (
          <li key={silence.id} className="flex items-start gap-3 px-4 py-2.5">
            <div className="min-w-0 flex-1">
              <About {...silence} />
              <p className="mt-0.5 text-xs text-muted">
                {isActive(silence, asOf) ? (
                  <>
                    Ends <Countdown to={silence.expiresAt} due="now" />
                  </>
                ) : (
                  <>
                    Planned from <Time at={silence.startsAt ?? silence.createdAt} /> to{" "}
                    <Time at={silence.expiresAt} />
                  </>
                )}
              </p>
            </div>
            {canEdit && (
              <Popover.Root>
                <Popover.Trigger className="button">End</Popover.Trigger>
                <Popup label="End the silence">
                  <EndForm id={silence.id} />
                </Popup>
              </Popover.Root>
            )}
          </li>
        ))}
        {active.length === 0 && <li className="px-4 py-3 text-muted">None is in force.</li>}
        {past.map((silence) => (
          <li key={silence.id} className="px-4 py-2.5 text-muted">
            <About {...silence} />
            <p className="mt-0.5 text-xs">
              {silence.ended ? `Ended by ${silence.ended.by}` : "Expired"}{" "}
              <Ago at={silence.ended?.at ?? silence.expiresAt} />
            </p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function About({ kind, subject, labels, reason, author }: Silence) {
  const what = [subject, formatLabels(labels)].filter(Boolean).join(", ");
  return (
    <>
      <p>
        <span className="mr-1 font-medium">{kind ? ruleOf(kind).label : "Every kind"}</span>{" "}
        {what ? <span className="font-mono text-xs">{what}</span> : "everywhere"}
      </p>
      <p className="text-muted">
        {author}: {reason}
      </p>
    </>
  );
}

function EndForm({ id }: { id: string }) {
  const { field, sign } = useSignature();
  const send = useSend();
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => send("POST", `silences/${encodeURIComponent(id)}/end`, { author: sign() }),
  });
  return (
    <form
      className="space-y-3"
      onSubmit={(event) => {
        event.preventDefault();
        mutate();
      }}
    >
      <p>What still fires beneath it will be sent.</p>
      {field}
      {error && <Failure lead="It was not ended." error={error} />}
      <button className="button-primary" disabled={isPending}>
        End the silence
      </button>
    </form>
  );
}
