import { readFile, stat } from "node:fs/promises";
import { decodeText } from "@/server/util/decode-text";
import { errorCode } from "@/server/util/errors";
import { unusable } from "../api";

/** Reads files, and can tell later whether any of them has changed, appeared or gone. */
export class TrackedFiles {
  private readonly versions = new Map<string, string>();

  async readIfPresent(path: string, what: string): Promise<string | undefined> {
    // Taken before the read, so that a write in between counts as a change.
    this.versions.set(path, await versionOf(path));
    try {
      return decodeText(await readFile(path));
    } catch (error) {
      if (errorCode(error) === "ENOENT") return undefined;
      throw unusable(`${describe(path, what)} cannot be read (${errorCode(error) ?? "?"})`, error);
    }
  }

  async read(path: string, what: string): Promise<string> {
    const content = await this.readIfPresent(path, what);
    if (content === undefined) throw unusable(`${describe(path, what)} does not exist`);
    return content;
  }

  async changed(): Promise<boolean> {
    const same = [...this.versions].map(async ([path, seen]) => (await versionOf(path)) === seen);
    return (await Promise.all(same)).includes(false);
  }
}

/** Follows symlinks, so the kubelet's swap of a projected volume shows as a new inode. */
export async function versionOf(path: string): Promise<string> {
  const file = await stat(path, { bigint: true }).catch(() => undefined);
  // A pipe's times move as it is written, and it has nothing new for a second reader.
  if (file?.isFIFO()) return "pipe";
  return file ? [file.ino, file.size, file.mtimeNs, file.ctimeNs].join() : "absent";
}

/** A key or a token pasted where its path belongs is long, and must not be shown. */
function describe(path: string, what: string): string {
  return path.length > 200 || path.includes("-----") ? what : `${what} ${path}`;
}
