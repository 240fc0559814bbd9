import { ConfigSample } from "@/components/ui/empty";
import { Panel } from "@/components/ui/panel";
import { Status } from "@/components/ui/status";
import { Ago, Countdown, Lasting } from "@/components/ui/time";
import type { ReceiverStatus } from "@/lib/alerts/alert";
import type { Reading } from "@/lib/model/assessment";
import { capitalise, formatNumber, plural } from "@/lib/util/format";

export const alertsSample = `alerts:
  receivers:
    - name: chat
      type: slack
      url: \${SLACK_WEBHOOK_URL}`;

export function ReceiverList({ receivers }: { receivers: ReceiverStatus[] }) {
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
            <Receiver key={receiver.name} {...receiver} />
          ))}
        </ul>
      )}
    </Panel>
  );
}

function Receiver(receiver: ReceiverStatus) {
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
    </li>
  );
}

/** A receiver that has never been sent anything is not known to work. */
function readReceiver({ failure, retrying, deliveredAt }: ReceiverStatus): Reading {
  if (retrying) return { tone: "bad", label: "Failing" };
  if (failure) return { tone: "warn", label: "Last try failed" };
  return deliveredAt ? { tone: "ok", label: "Delivered" } : { tone: "unknown", label: "Untried" };
}
