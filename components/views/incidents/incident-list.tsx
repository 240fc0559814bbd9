import { Bookmark, FileArchive, FlaskConical } from "lucide-react";
import { useParam } from "@/components/data/address/use-url";
import { intervalOf } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { reasonOf } from "@/components/data/stream/fetch-api";
import { NoMatch } from "@/components/ui/no-match";
import { PlaceLink } from "@/components/ui/place-link";
import { Status } from "@/components/ui/status";
import type { Incident, IncidentsPage } from "@/lib/protocol/incident";
import { search } from "@/lib/util/search";
import { DeleteIncident } from "./delete-incident";
import { TimeRange } from "./time-range";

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

export function IncidentRow({ incident }: { incident: Incident }) {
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
