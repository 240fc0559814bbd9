import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { INCIDENT_EXTENSION } from "@/lib/protocol/incident";
import { errorCode } from "@/server/util/error-code";
import { messageOf } from "@/server/util/message-of";
import { writeWhole } from "@/server/util/write-whole";
import { IncidentError } from "./incident-error";

/** Where incident files are kept, by id. */
export interface IncidentFiles {
  ids(): Promise<string[]>;
  read(id: string): Promise<Buffer>;
  write(id: string, file: Buffer): Promise<void>;
  remove(id: string): Promise<void>;
}

/** Each incident is one file, apart from the database, so retention never touches it. */
export function incidentFolder(dir: string): IncidentFiles {
  const pathOf = (id: string) => join(dir, id + INCIDENT_EXTENSION);
  return {
    async ids() {
      const names = await readdir(dir).catch((error: unknown) => {
        if (["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return [];
        throw error;
      });
      return names
        .filter((name) => name.endsWith(INCIDENT_EXTENSION))
        .map((name) => name.slice(0, -INCIDENT_EXTENSION.length));
    },
    read: (id) => readFile(pathOf(id)),
    async write(id, file) {
      try {
        await mkdir(dir, { recursive: true });
        await writeWhole(pathOf(id), file);
      } catch (error) {
        throw new IncidentError(
          "unwritable",
          `the incident could not be kept: ${messageOf(error)}`,
        );
      }
    },
    remove: (id) => rm(pathOf(id), { force: true }),
  };
}
