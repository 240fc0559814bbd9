import { hash, randomBytes } from "node:crypto";
import type { Incident, IncidentHead, IncidentsPage } from "@/lib/incident/incident";
import type { Interval } from "@/lib/recent/spans";
import type { Recording } from "../history/recording";
import { messageOf } from "../message-of";
import { cutSlice } from "./cut-slice";
import type { IncidentFiles } from "./incident-folder";
import { loadIncident } from "./load-incident";
import { readHead } from "./read-incident";
import { writeIncident } from "./write-incident";

const SAVED = "saved-";
/** An open incident is a database in memory, so only the last few stay open. */
const MOST_OPEN = 2;

/** The saved and imported incidents. Nothing here can start a probe or open a connection. */
export class Incidents {
  private readonly heads = new Map<string, IncidentHead>();
  private readonly opened = new Map<string, Promise<Recording>>();

  constructor(
    private readonly files: IncidentFiles,
    /** The server's own history, which saved incidents are cut from and take their notes from. */
    private readonly own: () => Recording,
  ) {}

  async list(): Promise<IncidentsPage> {
    const page: IncidentsPage = { incidents: [], unreadable: [] };
    for (const id of await this.files.ids()) {
      await this.describe(id).then(
        (incident) => page.incidents.push(incident),
        (error: unknown) => page.unreadable.push({ id, error: messageOf(error) }),
      );
    }
    page.incidents.sort((a, b) => Date.parse(b.from) - Date.parse(a.from));
    return page;
  }

  /** An id from a request names a file only once it has been found here. */
  async has(id: string): Promise<boolean> {
    return (await this.files.ids()).includes(id);
  }

  async describe(id: string): Promise<Incident> {
    const head = this.heads.get(id) ?? (await readHead(await this.files.read(id)));
    this.heads.set(id, head);
    return { id, origin: id.startsWith(SAVED) ? "saved" : "imported", ...head };
  }

  async save(title: string, range: Interval): Promise<Incident> {
    const { slice, ...kept } = await cutSlice(this.own(), range);
    const head = { title, ...kept, createdAt: new Date().toISOString() };
    const id = SAVED + randomBytes(6).toString("hex");
    // Its notes stay in the history, which never prunes them, so that they can still be edited.
    await this.files.write(id, await writeIncident(head, { ...slice, notes: [] }));
    return this.describe(id);
  }

  /** The same file gets the same id, however often it is imported. */
  async import(file: Buffer): Promise<Incident> {
    const recording = await loadIncident(file);
    const id = `imported-${hash("sha256", file).slice(0, 12)}`;
    await this.files.write(id, file);
    this.keepOpen(id, Promise.resolve(recording));
    return this.describe(id);
  }

  async remove(id: string): Promise<void> {
    await this.files.remove(id);
    this.heads.delete(id);
    this.opened.delete(id);
  }

  async open(id: string): Promise<Recording> {
    const opening = this.opened.get(id) ?? this.load(id);
    this.keepOpen(id, opening);
    const recording = await opening;
    if (!id.startsWith(SAVED)) return recording;

    const { history, extent } = recording;
    const notes = ({ from, to }: Interval) =>
      this.own().history.notes({ from: Math.max(from, extent.from), to: Math.min(to, extent.to) });
    return { ...recording, history: { ...history, notes } };
  }

  private async load(id: string): Promise<Recording> {
    try {
      return await loadIncident(await this.files.read(id));
    } catch (error) {
      this.opened.delete(id);
      throw error;
    }
  }

  private keepOpen(id: string, recording: Promise<Recording>): void {
    this.opened.delete(id);
    this.opened.set(id, recording);
    for (const oldest of [...this.opened.keys()].slice(0, -MOST_OPEN)) this.opened.delete(oldest);
  }
}
