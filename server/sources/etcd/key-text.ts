import { isUtf8 } from "node:buffer";

/**
 * An etcd key as text. Keys are bytes, so one that is not UTF-8 is spelt with `\xNN` escapes. A key
 * that already holds `\x` is escaped too, so two keys never get the same text.
 */
export function keyText(key: Buffer): string {
  const text = key.toString();
  // Decoding marks each bad byte, so a key without that mark needs no second look.
  if (!text.includes("\\x") && (!text.includes("\uFFFD") || isUtf8(key))) return text;
  return key
    .toString("latin1")
    .replace(
      /[^\x20-\x5b\x5d-\x7e]/g,
      (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`,
    );
}
