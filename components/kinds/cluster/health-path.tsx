import { Part } from "@/components/ui/detail";
import { Status } from "@/components/ui/status";
import type { HealthAnswer } from "@/lib/kinds/cluster/cluster";
import type { Reading } from "@/lib/model/assessment";
import { capitalise } from "@/lib/util/format";

interface Props {
  answer: HealthAnswer;
  /** The failure is only that of a server that is shutting down in good order. */
  draining?: boolean;
  className?: string;
}

/** What `/readyz` or `/livez` last answered. */
export function HealthPath({ answer, draining = false, className }: Props) {
  const { path, status, failedChecks, error } = answer;
  const reading = readAnswer(status, draining);
  return (
    <Part title={path} aside={<Status reading={reading} />} className={className}>
      {failedChecks.length > 0 ? (
        <ul
          aria-label={`Failed checks of ${path}`}
          className="flex flex-wrap items-baseline gap-1.5"
        >
          {failedChecks.map((check) => (
            <li
              key={check}
              data-tone={reading.tone}
              className="rounded-sm bg-fill/12 px-1.5 py-0.5 text-xs wrap-anywhere"
            >
              <code>{check}</code> failed
            </li>
          ))}
        </ul>
      ) : (
        <p className="wrap-anywhere text-muted">
          {capitalise(error ?? (status === 200 ? "every check passes" : "no check is named"))}
        </p>
      )}
    </Part>
  );
}

function readAnswer(status: number | undefined, draining: boolean): Reading {
  if (status === undefined) return { tone: "bad", label: "No answer" };
  if (status === 200) return { tone: "ok", label: "200 passing" };
  if (status === 401 || status === 403) return { tone: "warn", label: `${status} refused` };
  if (status === 404) return { tone: "off", label: "404 not served" };
  return draining
    ? { tone: "busy", label: `${status} draining` }
    : { tone: "bad", label: `${status} failing` };
}
