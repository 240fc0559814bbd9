import { useState, type ReactNode } from "react";
import { useShownState } from "@/components/data/stream/use-stream";
import { Part } from "@/components/ui/detail";
import { PlaceLink } from "@/components/ui/place-link";
import { ProblemRow } from "@/components/ui/problem-rows";
import { Status } from "@/components/ui/status";
import { Ago } from "@/components/ui/time";
import type { Certificate } from "@/lib/kinds/certificate/certificate";
import { assessCertificate } from "@/lib/kinds/certificate/kind";
import { assessWatch } from "@/lib/kinds/watch/assess";
import type { Watch } from "@/lib/kinds/watch/watch";
import type { Assessment } from "@/lib/model/assessment";
import type { GroupBrief, Some } from "@/lib/protocol/page/brief";
import { capitalise, formatNumber } from "@/lib/util/format";

const FIRST_WARNINGS = 5;
const columns =
  "grid grid-cols-[minmax(0,1fr)_auto] items-start gap-x-4 px-3 py-1.5 @xl:grid-cols-[minmax(0,2fr)_8rem_minmax(0,3fr)]";

function List({ children }: { children: ReactNode }) {
  return <ul className="divide-y overflow-hidden rounded-md border">{children}</ul>;
}

function Cells({ name, reading, reason }: Assessment) {
  return (
    <>
      <span className="font-medium wrap-anywhere">{name}</span>
      <Status reading={reading} />
      <span className="wrap-anywhere text-muted @max-xl:col-span-2">{capitalise(reason)}</span>
    </>
  );
}

export function Problems({ groups }: { groups: Some<GroupBrief> }) {
  if (groups.count === 0) return null;
  const others = groups.count - groups.first.length;
  return (
    <Part title="Its problems">
      <List>
        {groups.first.map((group) => (
          <ProblemRow key={group.id} group={group} />
        ))}
      </List>
      {others > 0 && <p className="text-muted">And {formatNumber(others)} more, on the Overview</p>}
    </Part>
  );
}

export function Warnings({ cluster }: { cluster: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const row = useShownState().warnings.get(cluster);
  if (!row) return null;
  const { recent, total, staleSince } = row;
  const shown = showsAll ? recent : recent.slice(0, FIRST_WARNINGS);
  const aside = shown.length < total && (
    <span className="text-xs text-muted">
      The latest {shown.length} of {formatNumber(total)}
    </span>
  );
  return (
    <Part title={staleSince ? "Warning events, last known" : "Warning events"} aside={aside}>
      {total === 0 ? (
        <p className="text-muted">None.</p>
      ) : (
        <List>
          {shown.map(({ id, reason, object, count, lastAt, message }) => (
            <li key={id} className="px-3 py-1.5">
              <div className="flex justify-between gap-4">
                <p className="wrap-anywhere">
                  <span className="mr-1 font-medium">{reason}</span> {object.kind} {object.key}
                </p>
                <p className="shrink-0 text-muted">
                  {count > 1 && `${formatNumber(count)} times, last `}
                  <Ago at={lastAt} />
                </p>
              </div>
              <p className="wrap-anywhere text-muted">{message}</p>
            </li>
          ))}
        </List>
      )}
      {shown.length < recent.length && (
        <button type="button" className="button" onClick={() => setShowsAll(true)}>
          Show {recent.length - shown.length} more
        </button>
      )}
    </Part>
  );
}

export function Certificates({ picks }: { picks: (certificate: Certificate) => boolean }) {
  const state = useShownState();
  const certificates = [...state.certificates.values()].filter(picks);
  if (certificates.length === 0) return null;
  return (
    <Part title="Certificates">
      <List>
        {certificates.map((certificate) => (
          <li key={certificate.id} className={columns}>
            <Cells {...assessCertificate(certificate, state)} />
          </li>
        ))}
      </List>
    </Part>
  );
}

/** `children` stand in when there are none. */
export function Watches(props: { picks: (watch: Watch) => boolean; children: ReactNode }) {
  const state = useShownState();
  const watches = [...state.watches.values()].filter(props.picks);
  return (
    <Part title="Its watches">
      {watches.length === 0 ? (
        <p className="text-muted">{props.children}</p>
      ) : (
        <List>
          {watches.map((watch) => (
            <li key={watch.id}>
              <PlaceLink
                to={{ view: "watches", watch: watch.id }}
                data-row
                className={`row ${columns}`}
              >
                <Cells {...assessWatch(watch, state)} name={watch.target} />
              </PlaceLink>
            </li>
          ))}
        </List>
      )}
    </Part>
  );
}
