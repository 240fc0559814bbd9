// Chosen over write-file-atomic, which takes a short write on a full disk for a whole one.
declare module "fast-write-atomic" {
  /** Writes under another name, syncs and renames, so a full disk or a crash leaves no half file. */
  const writeAtomic: { promise: (path: string, content: Buffer) => Promise<void> };
  export default writeAtomic;
}
