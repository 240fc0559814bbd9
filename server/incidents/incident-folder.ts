import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { INCIDENT_EXTENSION } from "@/lib/incident/incident";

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
        if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
        throw error;
      });
      return names
        .filter((name) => name.endsWith(INCIDENT_EXTENSION))
        .map((name) => name.slice(0, -INCIDENT_EXTENSION.length));
    },
    read: (id) => readFile(pathOf(id)),
    async write(id, file) {
      await mkdir(dir, { recursive: true });
      // Under another name until it is whole, so a full disk or a crash leaves no half incident.
      const partial = join(dir, `.${randomUUID()}.partial`);
      try {
        await writeFile(partial, file, { flush: true });
        await rename(partial, pathOf(id));
      } finally {
        await rm(partial, { force: true });
      }
    },
    remove: (id) => rm(pathOf(id), { force: true }),
  };
}
