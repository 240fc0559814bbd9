/** Long enough for any browser to have begun reading the file. */
const HOLD_MS = 60_000;

/** Hands a file to the browser's downloads. */
export function download(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), HOLD_MS);
}
