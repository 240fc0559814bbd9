import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";

/** More than getaddrinfo holds open at once. */
const SPARE_DESCRIPTORS = 4;

/**
 * With no descriptors left, a name's lookup fails as EBUSY or ENOTFOUND and not as EMFILE. This
 * gives the shortage behind such a failure, or else the error itself.
 */
export function shortageBehind(error: unknown): unknown {
  const isLookup = error instanceof Error && "syscall" in error && error.syscall === "getaddrinfo";
  if (!isLookup) return error;
  const opened: number[] = [];
  try {
    while (opened.length < SPARE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
    return error;
  } catch (shortage) {
    return shortage;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}
