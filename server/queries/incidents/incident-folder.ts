import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeAtomic from "fast-write-atomic";
import { INCIDENT_EXTENSION } from "@/lib/protocol/incident";
import { errorCode, messageOf, Refusal } from "@/server/util/errors";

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
        await writeAtomic.promise(pathOf(id), file);
      } catch (error) {
        throw new Refusal("unavailable", `the incident could not be kept: ${messageOf(error)}`);
      }
    },
    remove: (id) => rm(pathOf(id), { force: true }),
  };
}
