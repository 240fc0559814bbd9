import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeAtomic from "fast-write-atomic";
import { z } from "zod";
import { INCIDENT_EXTENSION } from "@/lib/protocol/incident";
import { errorCode, messageOf, Refusal } from "../util/errors";
import type { Logger } from "../util/log";
import { parseJson } from "../util/parse";
import { takingTurns } from "../util/steps";
import type { History, Journal } from "./journal";
import type { IncidentRecords, NoteRecords, RecordList, Records } from "./records";

const LIST_VERSION = 1;

/** The journal that holds the notes. It may be out of order. */
interface NoteJournal {
  readonly history: Pick<History, "notes">;
  readonly outage: { error: string } | undefined;
  /** Says whether the change was made. */
  write(change: (journal: Journal) => void): boolean;
}

/**
 * Records in the data folder. Lists and incidents are files apart from the history's database,
 * which is pruned, and set aside when damaged.
 */
export function localRecords(dir: string, journal: NoteJournal, log: Logger): Records {
  return {
    list: (name, item) => openList(join(dir, `${name}.json`), item, log),
    notes: notesIn(journal),
    incidents: incidentFolder(join(dir, "incidents")),
  };
}

/** A file that cannot be read counts as empty, and is never written over. */
async function openList<Item>(path: string, item: z.ZodType<Item>, log: Logger) {
  const content = z.object({ version: z.literal(LIST_VERSION), items: z.array(item) });
  const unwritable = refuse(`cannot write ${path}`);
  const inTurn = takingTurns();

  async function read(): Promise<Item[]> {
    const text = await readFile(path, "utf8").catch((error: unknown) => {
      if (errorCode(error) !== "ENOENT") throw error;
    });
    if (text === undefined) return [];
    const { data } = content.safeParse(parseJson(text));
    if (data) return data.items;
    throw new Error("it is damaged, or from a newer release. Restore it, or move it away");
  }

  let items = await read().catch((error: unknown) => {
    log.error(`cannot read ${path}: ${messageOf(error)}`);
    return undefined;
  });
  return {
    get items() {
      return items ?? [];
    },
    change: (edit) =>
      inTurn(async () => {
        const next = edit(items ?? (await read().catch(unwritable)));
        const text = `${JSON.stringify({ version: LIST_VERSION, items: next }, undefined, 2)}\n`;
        await write(path, Buffer.from(text)).catch(unwritable);
        items = next;
      }),
  } satisfies RecordList<Item>;
}

function notesIn(journal: NoteJournal): NoteRecords {
  function change(make: (journal: Journal) => void): Promise<void> {
    if (journal.write(make)) return Promise.resolve();
    const why = `recording has stopped: ${journal.outage?.error ?? ""}`;
    return Promise.reject(new Refusal("unavailable", `the note was not kept, because ${why}`));
  }
  const all = () => journal.history.notes({ from: -Infinity, to: Infinity });
  return {
    get: (id) => Promise.resolve().then(() => all().find((note) => note.id === id)),
    put: (note) => change((open) => open.putNote(note)),
    remove: (id) => change((open) => open.deleteNote(id)),
  };
}

export function incidentFolder(dir: string): IncidentRecords {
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
    get: (id) => readFile(pathOf(id)),
    put: (id, file) => write(pathOf(id), file).catch(refuse("the incident could not be kept")),
    remove: (id) =>
      rm(pathOf(id), { force: true }).catch(refuse("the incident could not be deleted")),
  };
}

async function write(path: string, content: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeAtomic.promise(path, content);
}

function refuse(what: string) {
  return (cause: unknown): never => {
    throw new Refusal("unavailable", `${what}: ${messageOf(cause)}`, { cause });
  };
}
