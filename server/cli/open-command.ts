import { readFile, stat } from "node:fs/promises";
import { loadConfig } from "./load-config";
import { messageOf, Refusal } from "../util/errors";
import { assertSize } from "../queries/incidents/incident-file";
import { createLog } from "../util/log";
import { showIncident } from "../show-incident";

export async function openCommand(path: string, flags: { port?: string }, signal: AbortSignal) {
  const { server } = await loadConfig(flags);
  const cannotOpen = (error: unknown) =>
    new Error(`cannot open ${path}: ${messageOf(error)}`, { cause: error });

  const file = await read(path).catch((error: unknown) => {
    throw cannotOpen(error);
  });
  const { closed } = await showIncident(file, server, { log: createLog(), signal }).catch(
    (error: unknown) => {
      throw error instanceof Refusal ? cannotOpen(error) : error;
    },
  );
  await closed;
}

async function read(path: string): Promise<Buffer> {
  assertSize((await stat(path)).size);
  return readFile(path);
}
