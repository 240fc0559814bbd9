import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { whyUnreadable } from "@/server/config/paths";
import { Refused } from "@/server/sources/watch/source";
import { mebibytes } from "@/server/util/errors";
import { askThread } from "@/server/util/thread";
import { MOST_BYTES, parseObjects, type FileText, type ParsedFile } from "./parse-objects";

/** A smaller file is parsed sooner than a thread starts, and holds up nothing. */
const THREAD_FROM_BYTES = 32 * 1024;

/** The objects of a standalone gateway's file as JSON, by their keys. */
export async function readObjects(
  file: string,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const invalid = (fault: string) => new Refused("invalid", `${file} ${fault}`);
  const trouble = whyUnreadable(file);
  if (trouble) throw invalid(trouble);
  // A pipe would hang the read.
  if (!(await stat(file)).isFile()) throw invalid("is not a plain file");
  const format = /\.json$/i.test(file) ? "json" : "yaml";
  const bytes = await buffer(createReadStream(file, { end: MOST_BYTES[format] }));
  if (bytes.length > MOST_BYTES[format]) {
    throw invalid(
      `is larger than ${mebibytes(MOST_BYTES[format])}, the limit for ${format.toUpperCase()}`,
    );
  }
  if (bytes.includes(0)) throw invalid("must be saved as UTF-8");

  const content: FileText = { format, text: new TextDecoder().decode(bytes) };
  const parsed =
    bytes.length < THREAD_FROM_BYTES
      ? parseObjects(content)
      : await askThread<ParsedFile>("standalone", content, signal);
  if ("fault" in parsed) throw invalid(parsed.fault);
  return parsed.objects;
}
