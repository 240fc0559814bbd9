import { reduce } from "@/lib/core/reduce";
import { toSnapshot } from "@/lib/core/state";
import type { Note } from "@/lib/model/note";
import type { Incident, IncidentsPage } from "@/lib/protocol/answers";
import type { IncidentHead } from "@/lib/protocol/incident";
import { scenarioIds } from "@/lib/protocol/lab";
import type { Interval } from "@/lib/util/interval";
import { incidentFolder } from "@/server/store/local-records";
import type { IncidentRecords } from "@/server/store/records";
import { memoryJournal } from "@/server/store/sqlite-journal";
import { messageOf, Refusal } from "@/server/util/errors";
import { packageRoot } from "@/server/util/folders";
import { takingTurns } from "@/server/util/steps";
import { eachEvent, stateAt, type Recording } from "../recording";
import { cutSlice } from "./cut-slice";
import { readHead, readIncident, writeIncident } from "./incident-file";
import { hash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

const SAVED = "saved-";
/** An open incident is a database in memory, so only the last few stay open. */
const MOST_OPEN = 2;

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
  private readonly opened = new Map<string, Promise<Recording>>();
  /** One change at a time: each holds a whole incident in memory, and two may touch one file. */
  private readonly inTurn = takingTurns();

  constructor(
    private readonly files: IncidentRecords,
    /** The server's own history, which saved incidents are cut from. */
    private readonly own: () => Promise<Recording>,
    private readonly shipped?: LabRecordings,
  ) {}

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
      const { slice, ...kept } = await cutSlice(await this.own(), range);
      const head = { title, ...kept, createdAt: new Date().toISOString() };
      const id = SAVED + randomBytes(6).toString("hex");
      await this.files.put(id, await writeIncident(head, slice));
      return this.describe(id);
    });
  }

  /** The same file gets the same id, however often it is imported. */
  import(file: Buffer): Promise<Incident> {
    return this.inTurn(async () => {
      const recording = await loadIncident(file);
      const id = `imported-${hash("sha256", file).slice(0, 12)}`;
      await this.files.put(id, file);
      this.keepOpen(id, Promise.resolve(recording));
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
        const { head, slice } = await readIncident(await this.files.get(id));
        const notes = [...slice.notes.filter((note) => note.id !== before?.id), ...added];
        await this.files.put(id, await writeIncident(head, { ...slice, notes }));
        this.opened.delete(id);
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
      this.opened.delete(id);
    });
  }

  open(id: string): Promise<Recording> {
    const opening = this.opened.get(id) ?? this.load(id);
    this.keepOpen(id, opening);
    return opening;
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

  private async load(id: string): Promise<Recording> {
    try {
      return await loadIncident(await this.read(id));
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

function isWithin({ from, to = from }: Note, range: { from: string; to: string }): boolean {
  return Date.parse(to) >= Date.parse(range.from) && Date.parse(from) <= Date.parse(range.to);
}

const ROWS_AT_A_TIME = 5000;

/** Puts a file into a journal in memory, so the same code replays it as replays history. */
export async function loadIncident(file: Buffer): Promise<Recording> {
  const { head, slice } = await readIncident(file);
  const { events, objects, rollups, marks, ...rest } = slice;
  const history = memoryJournal();
  history.load({ ...rest, objects: [] });
  for (const block of rollups) {
    history.load({ rollups: [block] });
    await nextTurn();
  }

  for (let start = 0; start < Math.max(events.length, objects.length); start += ROWS_AT_A_TIME) {
    const end = start + ROWS_AT_A_TIME;
    history.load({ events: events.slice(start, end), objects: objects.slice(start, end) });
    await nextTurn();
  }
  const given = new Set(rest.checkpoints.map(({ seq }) => seq));
  // Format 1 has no marks, and a long replay still needs checkpoints.
  const spaced = events.filter((_, index) => (index + 1) % ROWS_AT_A_TIME === 0);
  for (const { seq, at } of marks.length > 0 ? marks : spaced) {
    const moment = new Date(at);
    const base = history.checkpoint(moment.getTime());
    if (!base || given.has(seq) || base.seq > seq) continue;
    const state = reduce(base, eachEvent(history, { after: base.seq, before: seq + 1 }));
    history.load({ checkpoints: [toSnapshot({ ...state, at: moment.toISOString() })] });
    await nextTurn();
  }

  const extent = { from: Date.parse(head.from), to: Date.parse(head.to) };
  const latest = stateAt(history, extent.to);
  if (!latest) throw new Refusal("invalid", "the incident file has no starting state");
  return { title: head.title, history, extent, latest: () => latest };
}
