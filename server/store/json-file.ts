import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import writeAtomic from "fast-write-atomic";
import { z } from "zod";
import { errorCode, messageOf, Refusal } from "../util/errors";
import type { Logger } from "../util/log";
import { parseJson } from "../util/parse";
import { takingTurns } from "../util/steps";

const VERSION = 1;

export interface JsonFile<Item> {
  /** What the file holds. It changes only once a change has been written. */
  readonly items: readonly Item[];
  /** One at a time. Throws a `Refusal`, naming the file and the cause, if it cannot be kept. */
  change: (edit: (items: readonly Item[]) => Item[]) => Promise<void>;
}

/**
 * A short list that outlives the process. It is not in the history's database, which is pruned, and
 * set aside when damaged. A file that cannot be read counts as empty, and is never written over.
 */
export async function openJsonFile<Item>(path: string, item: z.ZodType<Item>, log: Logger) {
  const inTurn = takingTurns();
  let items = await read(path, item).catch((error: unknown) => {
    log.error(`cannot read ${path}: ${messageOf(error)}`);
    return undefined;
  });

  function unwritable(cause: unknown): never {
    throw new Refusal("unavailable", `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }

  return {
    get items() {
      return items ?? [];
    },
    change: (edit) =>
      inTurn(async () => {
        const next = edit(items ?? (await read(path, item).catch(unwritable)));
        const text = `${JSON.stringify({ version: VERSION, items: next }, undefined, 2)}\n`;
        await mkdir(dirname(path), { recursive: true }).catch(unwritable);
        await writeAtomic.promise(path, Buffer.from(text)).catch(unwritable);
        items = next;
      }),
  } satisfies JsonFile<Item>;
}

async function read<Item>(path: string, item: z.ZodType<Item>): Promise<Item[]> {
  const text = await readFile(path, "utf8").catch((error: unknown) => {
    if (errorCode(error) !== "ENOENT") throw error;
  });
  if (text === undefined) return [];
  const content = z.object({ version: z.literal(VERSION), items: z.array(item) });
  const { data } = content.safeParse(parseJson(text));
  if (data) return data.items;
  throw new Error("it is damaged, or from a newer release. Restore it, or move it away");
}
