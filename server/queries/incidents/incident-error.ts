/** An incident file cannot be read or made, for a reason that its owner can act on. */
export class IncidentError extends Error {
  constructor(
    readonly reason:
      "foreign" | "newer" | "damaged" | "oversized" | "not-kept" | "unwritable" | "read-only",
    message: string,
  ) {
    super(message);
  }
}

export function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}
