import { isUtf8 } from "node:buffer";

/**
 * An etcd key as text. Keys are bytes, so one that is not UTF-8 is spelt with `\xNN` escapes. A key
 * that already holds `\x` is escaped too, so two keys never get the same text.
 */
export function keyText(key: Buffer): string {
  if (isUtf8(key) && !key.includes("\\x")) return key.toString();
  return key
    .toString("latin1")
    .replace(
      /[^\x20-\x5b\x5d-\x7e]/g,
      (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`,
    );
}
