import { randomUUID } from "node:crypto";
import { rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Writes under another name first, so a full disk or a crash leaves no half file. */
export async function writeWhole(path: string, content: Buffer): Promise<void> {
  // A rename would replace a device or a pipe, such as /dev/stdout, instead of writing to it.
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) return writeFile(path, content);

  const partial = join(dirname(path), `.${randomUUID()}.partial`);
  try {
    await writeFile(partial, content, { flush: true });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
