import { Archive, Bookmark, FileArchive, FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { useParam } from "@/components/data/address/address";
import { useReplay } from "@/components/data/replay/use-replay";
import { reasonOf } from "@/components/data/stream/fetch-api";
import { useCanEdit } from "@/components/data/use-session";
import { Empty, NoMatch } from "@/components/ui/empty";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import type { Incident, IncidentsPage } from "@/lib/protocol/answers";
import { INCIDENT_EXTENSION } from "@/lib/protocol/incident";
import { intervalOf } from "@/lib/util/interval";
import { search } from "@/lib/util/search";
import { DeleteIncident } from "./actions";
import { TimeRange } from "./labels";

const origins = {
  saved: { Icon: Bookmark, label: "Saved" },
  imported: { Icon: FileArchive, label: "Imported" },
  lab: { Icon: FlaskConical, label: "Lab recording" },
};

export function IncidentList({ page }: { page: IncidentsPage }) {
  const matches = search(useParam("q") ?? "");
  const incidents = page.incidents.filter(({ title }) => matches(title));
  const unreadable = page.unreadable.filter(({ id }) => matches(id));
  if (incidents.length + unreadable.length === 0) return <NoMatch what="incident" params={["q"]} />;
  return (
    <ul className="flex-1 overflow-y-auto *:border-b">
      {incidents.map((incident) => (
        <IncidentRow key={incident.id} incident={incident} />
      ))}
      {unreadable.map(({ id, error }) => (
        <li key={id} className="space-y-1.5 px-4 py-3">
          <div className="flex justify-between gap-3">
            <span title={id} className="truncate font-medium">
              {id}
            </span>
            <Status reading={{ tone: "warn", label: "Unreadable" }} />
          </div>
          <p className="text-xs wrap-anywhere text-muted">{reasonOf({ message: error })}</p>
          <DeleteIncident id={id} name={id}>
            Its file is removed from the data folder, and cannot be brought back.
          </DeleteIncident>
        </li>
      ))}
    </ul>
  );
}

function IncidentRow({ incident }: { incident: Incident }) {
  const { id, title, origin } = incident;
  const { Icon, label } = origins[origin];
  return (
    <li>
      <PlaceLink
        to={{ view: "incidents", incident: id, at: "" }}
        keep={["q"]}
        data-row
        aria-current={useReplay().incident === id}
        className="row block px-4 py-3"
      >
        <div className="flex items-start justify-between gap-3">
          <span className="line-clamp-2 font-medium wrap-anywhere">{title}</span>
          <span className="flex shrink-0 items-center gap-1 text-xs leading-5 text-muted">
            <Icon aria-hidden className="size-3" />
            {label}
          </span>
        </div>
        <p className="mt-0.5 text-xs text-muted">
          <TimeRange range={intervalOf(incident)} />
        </p>
      </PlaceLink>
    </li>
  );
}

interface NoIncidentsProps {
  /** Those that ship with Watchglass. */
  recordings: Incident[];
  children: ReactNode;
}

/** For a user with none of their own: what there is to play meanwhile, and how to get one. */
export function NoIncidents({ recordings, children }: NoIncidentsProps) {
  const canEdit = useCanEdit();
  return (
    <div className="flex flex-1 gap-3 p-3 max-lg:flex-col sm:gap-4 sm:p-5">
      <h1 className="sr-only">Incidents</h1>
      {recordings.length > 0 && (
        <section aria-label="Incidents" className="card shrink-0 overflow-hidden lg:w-88">
          <p className="border-b px-4 py-3 text-muted">
            Real faults, recorded in the lab. Open one to play it or present it.
          </p>
          <ul className="*:border-b max-lg:*:last:border-b-0">
            {recordings.map((incident) => (
              <IncidentRow key={incident.id} incident={incident} />
            ))}
          </ul>
        </section>
      )}
      <div className="flex flex-1 rounded-lg border border-dashed border-faint">
        <Empty Icon={Archive} title="No incidents yet">
          {canEdit ? (
            <p>
              Select a range on the Timeline and save it, to keep it past the retention and show it
              to the room. Or drop a <code className="text-xs">{INCIDENT_EXTENSION}</code> file
              anywhere on this page.
            </p>
          ) : (
            <p>An editor can save one from the Timeline, or import one from a file.</p>
          )}
          <div className="mt-4 flex justify-center gap-2">
            <PlaceLink to={{ view: "timeline" }} className="button-primary">
              Go to the Timeline
            </PlaceLink>
            {children}
          </div>
        </Empty>
      </div>
    </div>
  );
}
