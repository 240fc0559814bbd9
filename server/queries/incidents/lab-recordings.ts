import { join } from "node:path";
import { scenarioIds } from "@/lib/protocol/lab";
import { packageRoot } from "@/server/util/folders";
import { incidentFolder, type IncidentFiles } from "./incident-folder";

export type LabRecordings = Pick<IncidentFiles, "ids" | "read">;

/** The recording of each scenario that ships with Watchglass, in the lab's order. */
export function labRecordings(dir = join(packageRoot(), "recordings")): LabRecordings {
  const folder = incidentFolder(dir);
  return {
    async ids() {
      const present = await folder.ids();
      return scenarioIds.map((id) => `lab-${id}`).filter((id) => present.includes(id));
    },
    read: (id) => folder.read(id),
  };
}
