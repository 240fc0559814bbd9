import { stat, writeFile } from "node:fs/promises";
import writeAtomic from "fast-write-atomic";
import { z } from "zod";
import { isoTime } from "@/lib/model/fields";
import { readHead, readRows } from "../queries/incidents/incident-file";
import { errorCode, messageOf } from "../util/errors";

export interface ExportFlags {
  url: URL;
  /** In epoch ms. */
  from: number;
  to: number;
  output: string;
  title?: string;
}

const TIMEOUT_MS = 300_000;
const problem = z.object({ detail: z.string() });

export async function exportCommand({ output, ...flags }: ExportFlags): Promise<void> {
  const file = await download(flags);
  // A file that will not open is better found now than next year.
  const { head, events } = await check(file).catch((error: unknown) => {
    throw new Error(`${flags.url.origin} sent no usable incident: ${messageOf(error)}`, {
      cause: error,
    });
  });
  // A rename would replace a device or a pipe, such as /dev/stdout, instead of writing to it.
  const existing = await stat(output).catch(() => undefined);
  const write = existing && !existing.isFile() ? writeFile : writeAtomic.promise;
  await write(output, file).catch((error: unknown) => {
    const why = errorCode(error) ?? messageOf(error);
    throw new Error(`cannot write ${output}: ${why}`, { cause: error });
  });

  if (Date.parse(head.from) > flags.from)
    console.error(`warning: nothing is kept from before ${head.from}`);
  console.error(`Wrote ${output}: ${head.from} to ${head.to}, ${events} events`);
}

async function check(file: Buffer) {
  let events = 0;
  for await (const [kind] of readRows(file)) if (kind === "events") events++;
  return { head: await readHead(file), events };
}

async function download({ url: server, from, to, title }: Omit<ExportFlags, "output">) {
  const url = new URL(`${server.pathname.replace(/\/$/, "")}/api/v1/export`, server.origin);
  url.search = new URLSearchParams({
    from: isoTime(from),
    to: isoTime(to),
    ...(title && { title }),
  }).toString();

  // Not a flag, since any user of a machine can read its command lines.
  const token = process.env.WATCHGLASS_TOKEN?.trim();
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    (error: unknown) => {
      const why = messageOf((error as Error).cause ?? error);
      throw new Error(`cannot reach ${server.origin}: ${why}`, { cause: error });
    },
  );
  if (response.ok) return Buffer.from(await response.arrayBuffer());
  if (response.status === 401 && !token) {
    throw new Error(`${server.origin} needs a token: set WATCHGLASS_TOKEN`);
  }
  const refusal = problem.safeParse(await response.json().catch(() => undefined));
  throw new Error(refusal.data?.detail ?? `${server.origin} answered ${response.status}`);
}
