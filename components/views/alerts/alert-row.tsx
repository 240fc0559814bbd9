import { RunbookLink } from "@/components/ui/problem-rows";
import { formatLabels } from "@/lib/model/labels";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import { Lasting, Time } from "@/components/ui/time";
import type { HeldBack, ListedAlert } from "@/lib/alerts/alert";
import { momentPlace, subjectPlace } from "@/lib/alerts/read-alert";
import { ruleOf } from "@/lib/alerts/rules";
import type { Matcher, Silence } from "@/lib/alerts/silence";
import type { Tone } from "@/lib/model/assessment";
import { formatList } from "@/lib/util/format";
import { groupBy } from "@/lib/util/group-by";

interface Props {
  alert: ListedAlert;
  silence: Silence | undefined;
  onSilence: ((matcher: Matcher) => void) | undefined;
}

export function AlertRow({ alert, silence, onSilence }: Props) {
  const { kind, subject, name, reason, doubt, since, explains, heldBack, labels, runbook } = alert;
  const label = ruleOf(kind).label;
  return (
    <li className="flex items-start gap-3 px-4 py-2.5">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2">
          <Status reading={{ tone: toneOf(alert), label }} />
          <PlaceLink
            to={{ ...subjectPlace(alert), at: "", incident: "" }}
            data-row
            className="font-medium hover:underline"
          >
            {name}
          </PlaceLink>
        </p>
        <p className="text-muted">
          {doubt === undefined ? reason : `Was: ${reason}. Now: ${doubt}.`}
        </p>
        {explains !== undefined && doubt === undefined && !heldBack && (
          <p className="text-muted">It explains: {explains}</p>
        )}
        {Array.from(groupBy(heldBack?.from ?? [], whyHeld), ([why, held]) => (
          <p key={why}>
            Held back from {formatList(held.map(({ receiver }) => receiver))}: {why}
          </p>
        ))}
        {alert.unrouted && (
          <p>
            <Status reading={{ tone: "warn", label: "No receiver takes it" }} />
          </p>
        )}
        <p className="font-mono text-xs leading-5 text-muted empty:hidden">
          {formatLabels(labels)}
        </p>
        <p className="mt-0.5 text-xs text-muted">
          <PlaceLink
            to={{ ...momentPlace(alert), incident: "" }}
            title="See that moment on the timeline"
            className="underline hover:text-ink"
          >
            Since <Time at={since} />
          </PlaceLink>
          , <Lasting since={since} />
          {runbook !== undefined && (
            <>
              {" "}
              · <RunbookLink url={runbook} />
            </>
          )}
          {silence && (
            <>
              {" "}
              · silenced by {silence.author} until <Time at={silence.expiresAt} />
            </>
          )}
        </p>
      </div>
      {onSilence && !silence && (
        <button
          aria-label={`Silence ${label}: ${name}`}
          className="button"
          onClick={() => onSilence({ kind, subject })}
        >
          Silence
        </button>
      )}
    </li>
  );
}

function whyHeld({ by: { kind, name, is } }: HeldBack): string {
  const cause = `“${ruleOf(kind).label}” for ${name}`;
  switch (is) {
    case "firing":
      return `${cause} is sent instead.`;
    case "coming":
      return `${cause} will be sent instead, once its threshold has run.`;
    case "gone":
      return `it followed from ${cause}, and is sent if it goes on failing.`;
  }
}

function toneOf({ state, kind, doubt }: ListedAlert): Tone {
  if (state === "silenced") return "off";
  if (doubt !== undefined) return "unknown";
  if (state === "pending") return "busy";
  return ruleOf(kind).severity === "critical" ? "bad" : "warn";
}
