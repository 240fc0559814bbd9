import type { Note } from "@/lib/model/note";
import type { Incident, IncidentsPage } from "@/lib/protocol/answers";
import type { IncidentHead } from "@/lib/protocol/incident";
import { scenarioIds } from "@/lib/protocol/lab";
import { intervalOf, type Interval } from "@/lib/util/interval";
import { incidentFolder } from "@/server/store/local-records";
import type { IncidentRecords } from "@/server/store/records";
import { messageOf, Refusal } from "@/server/util/errors";
import { packageRoot } from "@/server/util/folders";
import { takingTurns } from "@/server/util/steps";
import type { Queries, Reader } from "../queries";
import { asBuffer, readHead } from "./incident-file";
import { randomBytes, randomUUID, subtle } from "node:crypto";
import { join } from "node:path";

const SAVED = "saved-";

type LabRecordings = Pick<IncidentRecords, "ids" | "get">;

/** The recording of each scenario that ships with Watchglass, in the lab's order. */
export function labRecordings(dir = join(packageRoot(), "recordings")): LabRecordings {
  const folder = incidentFolder(dir);
  return {
    async ids() {
      const present = await folder.ids();
      return scenarioIds.map((id) => `lab-${id}`).filter((id) => present.includes(id));
    },
    get: (id) => folder.get(id),
  };
}

/** The saved, imported and shipped incidents. Nothing here can start a probe or open a connection. */
export class Incidents {
  private readonly heads = new Map<string, IncidentHead>();
  /** What the queries' thread knows each file by. A file that changes gets another. */
  private readonly keys = new Map<string, string>();
  /** One change at a time, since two may touch one file. */
  private readonly inTurn = takingTurns();

  constructor(
    private readonly files: IncidentRecords,
    private readonly queries: Queries,
    /** The server's own history, which saved incidents are cut from. */
    private readonly own: () => Promise<Reader>,
    private readonly shipped?: LabRecordings,
  ) {}

  /** Another replica may have written a note into any of them. */
  forgetOpened(): void {
    for (const id of [...this.keys.keys()]) this.forget(id);
  }

  async list(): Promise<IncidentsPage> {
    const page: IncidentsPage = { incidents: [], unreadable: [] };
    for (const id of await this.ids()) {
      await this.describe(id).then(
        (incident) => page.incidents.push(incident),
        (error: unknown) => page.unreadable.push({ id, error: messageOf(error) }),
      );
    }
    const lab = page.incidents.filter(({ origin }) => origin === "lab");
    const own = page.incidents.filter(({ origin }) => origin !== "lab");
    own.sort((a, b) => Date.parse(b.from) - Date.parse(a.from));
    return { ...page, incidents: [...own, ...lab] };
  }

  /** An id from a request names a file only once it has been found here. */
  async has(id: string): Promise<boolean> {
    return (await this.ids()).includes(id);
  }

  async describe(id: string): Promise<Incident> {
    const head = this.heads.get(id) ?? (await readHead(await this.read(id)));
    this.heads.set(id, head);
    if (await this.isShipped(id)) return { id, origin: "lab", ...head };
    return { id, origin: id.startsWith(SAVED) ? "saved" : "imported", ...head };
  }

  save(title: string, range: Interval): Promise<Incident> {
    return this.inTurn(async () => {
      const file = await (await this.own()).ask({ ask: "export", title, ...range });
      const id = SAVED + randomBytes(6).toString("hex");
      await this.files.put(id, asBuffer(file));
      return this.describe(id);
    });
  }

  /** The same file gets the same id, however often it is imported. */
  import(file: Buffer): Promise<Incident> {
    return this.inTurn(async () => {
      const hash = Buffer.from(await subtle.digest("SHA-256", file)).toString("hex");
      const id = `imported-${hash.slice(0, 12)}`;
      try {
        await this.queries.open(this.keyOf(id), file);
        await this.files.put(id, file);
      } catch (error) {
        this.forget(id);
        throw error;
      }
      return this.describe(id);
    });
  }

  /** Carries a change of a note into the saved incidents, so that each file is whole by itself. */
  renote(before: Note | undefined, after: Note | undefined): Promise<void> {
    return this.inTurn(async () => {
      for (const { id, origin, ...range } of (await this.list()).incidents) {
        const added = after && isWithin(after, range) ? [after] : [];
        if (origin !== "saved" || (added.length === 0 && !(before && isWithin(before, range))))
          continue;
        const file = await this.queries.renote(await this.files.get(id), before?.id, added);
        await this.files.put(id, asBuffer(file));
        this.forget(id);
      }
    });
  }

  remove(id: string): Promise<void> {
    return this.inTurn(async () => {
      if (await this.isShipped(id)) {
        const why = `"${id}" is a lab recording that ships with Watchglass, and cannot be deleted`;
        throw new Refusal("forbidden", why);
      }
      await this.files.remove(id);
      this.heads.delete(id);
      this.forget(id);
    });
  }

  /** Reads all of it, where `open` reads only the first line until something is asked. */
  async check(id: string): Promise<void> {
    await this.queries.open(this.keyOf(id), await this.read(id));
  }

  async open(id: string): Promise<Reader> {
    const extent = intervalOf(await this.describe(id));
    return this.queries.incident(this.keyOf(id), extent, () => this.read(id));
  }

  private async ids(): Promise<string[]> {
    return [...new Set([...(await this.files.ids()), ...((await this.shipped?.ids()) ?? [])])];
  }

  /** A file of the same name in the data folder is the user's own, and is not hidden by ours. */
  private async isShipped(id: string): Promise<boolean> {
    if (!(await this.shipped?.ids())?.includes(id)) return false;
    return !(await this.files.ids()).includes(id);
  }

  private async read(id: string): Promise<Buffer> {
    return this.shipped && (await this.isShipped(id)) ? this.shipped.get(id) : this.files.get(id);
  }

  private keyOf(id: string): string {
    const key = this.keys.get(id) ?? randomUUID();
    this.keys.set(id, key);
    return key;
  }

  private forget(id: string): void {
    this.queries.forget(this.keyOf(id));
    this.keys.delete(id);
  }
}

function isWithin({ from, to = from }: Note, range: { from: string; to: string }): boolean {
  return Date.parse(to) >= Date.parse(range.from) && Date.parse(from) <= Date.parse(range.to);
}
