import { useMutation } from "@tanstack/react-query";
import { useSend } from "@/components/data/use-send";
import { ConfigSample } from "@/components/ui/empty";
import { Failure, Notice } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { Status } from "@/components/ui/status";
import { Ago, Countdown, Lasting } from "@/components/ui/time";
import type { ReceiverStatus, TestResult } from "@/lib/alerts/alert";
import type { Reading } from "@/lib/model/assessment";
import { capitalise, formatNumber, plural } from "@/lib/util/format";

export const alertsSample = `alerts:
  receivers:
    - name: chat
      type: slack
      url: \${SLACK_WEBHOOK_URL}`;

export function ReceiverList({
  receivers,
  canEdit,
}: {
  receivers: ReceiverStatus[];
  canEdit: boolean;
}) {
  return (
    <Panel title="Receivers" className="">
      {receivers.length === 0 ? (
        <div className="px-4 py-3">
          <p className="text-muted">There are none, so nobody is told.</p>
          <ConfigSample yaml={alertsSample} />
        </div>
      ) : (
        <ul className="divide-y">
          {receivers.map((receiver) => (
            <Receiver key={receiver.name} receiver={receiver} canEdit={canEdit} />
          ))}
        </ul>
      )}
    </Panel>
  );
}

function Receiver({ receiver, canEdit }: { receiver: ReceiverStatus; canEdit: boolean }) {
  const { name, type, deliveredAt, failure, retrying, queued, dropped } = receiver;
  return (
    <li className="px-4 py-2.5 wrap-anywhere">
      <div className="flex items-start justify-between gap-3">
        <p className="min-w-0">
          <span className="mr-1 font-medium">{name}</span>{" "}
          {type !== name && <span className="text-muted">{type}</span>}
        </p>
        <Status reading={readReceiver(receiver)} />
      </div>
      {failure && !retrying && (
        <p>{capitalise(failure.error)} at the last try. Nothing is waiting to be sent.</p>
      )}
      {failure && retrying && (
        <p>
          {capitalise(failure.error)}, <Lasting since={failure.since} />. Next try{" "}
          <Countdown to={failure.retryAt} due="now" />.
        </p>
      )}
      <p className="text-muted">
        {deliveredAt === undefined ? (
          "No delivery since Watchglass started"
        ) : (
          <>
            Last delivery <Ago at={deliveredAt} />
          </>
        )}
        {queued > 0 && ` · ${formatNumber(queued)} waiting`}
        {dropped > 0 && ` · ${plural(dropped, "resolution")} dropped`}
      </p>
      {canEdit && type !== "heartbeat" && <Test name={name} />}
    </li>
  );
}

function Test({ name }: { name: string }) {
  const send = useSend();
  const { mutate, isPending, data, error } = useMutation({
    mutationFn: () => send<TestResult>("POST", `receivers/${encodeURIComponent(name)}/test`),
  });
  return (
    <div className="mt-2 space-y-2">
      <button
        aria-label={`Send a test to ${name}`}
        className="button"
        onClick={() => isPending || mutate()}
      >
        {isPending ? "Sending…" : "Send a test"}
      </button>
      <div role="status" className="empty:hidden">
        {data?.delivered === true && <Notice tone="ok">It accepted the test.</Notice>}
        {data?.delivered === false && <Notice tone="bad">The test failed: {data.error}.</Notice>}
      </div>
      {error && <Failure lead="No test was sent." error={error} />}
    </div>
  );
}

/** A receiver that has never been sent anything is not known to work. */
function readReceiver({ failure, retrying, deliveredAt }: ReceiverStatus): Reading {
  if (retrying) return { tone: "bad", label: "Failing" };
  if (failure) return { tone: "warn", label: "Last try failed" };
  return deliveredAt ? { tone: "ok", label: "Delivered" } : { tone: "unknown", label: "Untried" };
}
