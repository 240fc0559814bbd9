import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/**
 * The text of a file that a person saved: UTF-8, or what its byte order mark says, as PowerShell's
 * `>` writes UTF-16. The mark is dropped, and bytes that are no text become U+FFFD.
 */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, "utf-8");
}
