import { Archive } from "lucide-react";
import type { ReactNode } from "react";
import { INCIDENT_EXTENSION, type Incident } from "@/lib/protocol/incident";
import { useCanEdit } from "@/components/data/use-session";
import { PlaceLink } from "@/components/ui/place-link";
import { Empty } from "@/components/ui/empty";
import { IncidentRow } from "./incident-list";

interface Props {
  /** Those that ship with Watchglass. */
  recordings: Incident[];
  children: ReactNode;
}

/** For a user with none of their own: what there is to play meanwhile, and how to get one. */
export function NoIncidents({ recordings, children }: Props) {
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
