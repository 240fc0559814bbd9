import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { note, type Note } from "@/lib/model/note";
import { messageOf, Refusal } from "@/server/util/errors";
import type { Logger } from "@/server/util/log";
import { takingTurns } from "@/server/util/steps";
import type { Journal } from "../journal";
import { pack, unpack } from "../packed";
import type { IncidentRecords, NoteRecords, RecordList, Records } from "../records";
import { BULK_MS, type Database } from "./database";

/** Only the leader knows what the receivers have been told, so only the leader may write it. */
const LEADER_ONLY = "alerts";

interface Copy {
  /** Random, so that a database that is restored cannot give one version to two contents. */
  version: string;
  items: unknown;
}

interface Access {
  /** Why PostgreSQL is known to be out of reach, so that a write need not wait to find that out. */
  outage(): string | undefined;
  /** While this replica leads. */
  epoch(): number | undefined;
}

const ALWAYS: Access = { outage: () => undefined, epoch: () => undefined };

/** Records in PostgreSQL. Lists are read from copies in memory, which `refresh` keeps up to date. */
export class SharedRecords implements Records {
  private readonly copies = new Map<string, Copy>();
  /** One at a time, so that an older copy never replaces a newer. */
  private readonly inTurn = takingTurns();
  private readonly noteList: RecordList<Note>;
  private mirrored: readonly Note[] | undefined;

  constructor(
    private readonly db: Database,
    private readonly log: Logger,
    private readonly access = ALWAYS,
  ) {
    this.noteList = this.open("notes", note);
  }

  list: Records["list"] = (name, item) => Promise.resolve(this.open(name, item));

  readonly notes: NoteRecords = {
    get: (id) => Promise.resolve(this.noteList.items.find((each) => each.id === id)),
    put: (written, before) =>
      this.noteList.change((all) => {
        const latest = all.find(({ id }) => id === written.id);
        if (before && latest?.writtenAt !== before.writtenAt) {
          throw new Refusal("conflict", "this note was changed while you were editing it");
        }
        return [...all.filter((each) => each !== latest), written];
      }),
    remove: (id) => this.noteList.change((all) => all.filter((each) => each.id !== id)),
  };

  readonly incidents: IncidentRecords = {
    ids: async () =>
      (await this.ask<{ id: string }>("SELECT id FROM watchglass_incidents")).map(({ id }) => id),
    get: async (id) => {
      const text = "SELECT file FROM watchglass_incidents WHERE id = $1";
      const [found] = await this.ask<{ file: Buffer }>(text, [id], BULK_MS);
      if (!found) throw new Refusal("not-found", `there is no incident "${id}"`);
      return found.file;
    },
    put: async (id, file) => {
      const text = `INSERT INTO watchglass_incidents VALUES ($1, $2)
        ON CONFLICT (id) DO UPDATE SET file = excluded.file`;
      await this.ask(text, [id, file], BULK_MS);
    },
    remove: async (id) => {
      await this.ask("DELETE FROM watchglass_incidents WHERE id = $1", [id]);
    },
  };

  /** Reads again the lists whose versions are not those of the copies. */
  async refresh(versions: Record<string, string>): Promise<void> {
    for (const name of new Set([...Object.keys(versions), ...this.copies.keys()])) {
      if (versions[name] !== this.copies.get(name)?.version) await this.read(name);
    }
  }

  /** Queries read notes with the rest of a history, so each replica's journal holds a copy. */
  mirrorNotes(journal: Journal, { isNew = false } = {}): void {
    const { items } = this.noteList;
    if (items === this.mirrored && !isNew) return;
    const held = new Map(
      journal.notes({ from: -Infinity, to: Infinity }).map((each) => [each.id, each]),
    );
    for (const each of items) {
      if (!isDeepStrictEqual(held.get(each.id), each)) journal.putNote(each);
      held.delete(each.id);
    }
    for (const id of held.keys()) journal.deleteNote(id);
    this.mirrored = items;
  }

  /** Replaces a list whatever it holds, for a data folder that is being copied in. */
  async overwrite(name: string, items: unknown): Promise<void> {
    const text = `INSERT INTO watchglass_lists VALUES ($1, $2, $3)
      ON CONFLICT (name) DO UPDATE SET version = $2, body = $3`;
    await this.ask(text, [name, randomUUID(), pack(items)], BULK_MS);
  }

  /** A list that cannot be read counts as empty, and is never written over. */
  private open<Item>(name: string, item: z.ZodType<Item>): RecordList<Item> {
    const unreadable = `the list ${name} in ${this.db.name} is damaged, or from a newer release`;
    const none: Item[] = [];
    const inTurn = takingTurns();
    let parsed: { copy?: Copy; items?: Item[] } = { items: none };
    const current = () => {
      const copy = this.copies.get(name);
      if (copy === parsed.copy) return parsed;
      parsed = { copy, items: z.array(item).safeParse(copy?.items ?? []).data };
      if (!parsed.items) this.log.error(unreadable);
      return parsed;
    };

    return {
      get items() {
        return current().items ?? none;
      },
      change: (edit) =>
        inTurn(async () => {
          // Each round that fails is one in which another replica has succeeded.
          for (let isKept = false; !isKept;) {
            this.refuseInOutage();
            await this.read(name).catch(unavailable);
            const { copy, items } = current();
            if (!items) throw new Refusal("unavailable", unreadable);
            isKept = await this.replace(name, copy?.version, edit(items));
          }
        }),
    };
  }

  private read(name: string): Promise<void> {
    return this.inTurn(async () => {
      const found = await this.db.row<{ version: string; body: Buffer | null }>(
        `SELECT version, CASE WHEN version <> $2 THEN body END AS body
         FROM watchglass_lists WHERE name = $1`,
        [name, this.copies.get(name)?.version ?? ""],
      );
      if (!found) this.copies.delete(name);
      if (found?.body) this.copies.set(name, { version: found.version, items: unpack(found.body) });
    });
  }

  /** Says whether the list was still at that version. */
  private replace(name: string, before: string | undefined, items: unknown): Promise<boolean> {
    const [version, body] = [randomUUID(), pack(items)];
    const epoch = name === LEADER_ONLY ? (this.access.epoch() ?? -1) : null;
    return this.inTurn(async () => {
      const [result] = await this.ask<{ isAllowed: boolean; isKept: boolean }>(
        `WITH allowed AS (SELECT FROM watchglass_lease WHERE epoch = coalesce($5, epoch)),
         kept AS (
           INSERT INTO watchglass_lists AS list SELECT $1, $3, $4 FROM allowed
           ON CONFLICT (name) DO UPDATE SET version = $3, body = $4 WHERE list.version = $2
           RETURNING 1
         ) SELECT EXISTS (TABLE allowed) AS "isAllowed", EXISTS (TABLE kept) AS "isKept"`,
        [name, before, version, body, epoch],
      );
      if (!result?.isAllowed) throw new Refusal("unavailable", "this replica does not lead");
      if (result.isKept) this.copies.set(name, { version, items: unpack(body) });
      return result.isKept;
    });
  }

  private async ask<Row>(...query: Parameters<Database["rows"]>): Promise<Row[]> {
    this.refuseInOutage();
    return this.db.rows<Row>(...query).catch(unavailable);
  }

  private refuseInOutage(): void {
    const outage = this.access.outage();
    if (outage !== undefined) throw new Refusal("unavailable", outage);
  }
}

function unavailable(cause: unknown): never {
  throw new Refusal("unavailable", messageOf(cause), { cause });
}
