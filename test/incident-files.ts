import { emptySlice } from "@/lib/protocol/slice";
import { exportRange } from "@/server/queries/incidents/export-range";
import { readHead, readRows } from "@/server/queries/incidents/incident-file";

/** A range of a recording, as a file. */
export function exported(recording, range = recording.extent) {
  return exportRange(recording, { title: "t", ...range }, new AbortController().signal);
}

/** All of a file at once. */
export async function readIncident(file) {
  const slice = emptySlice();
  for await (const [kind, row] of readRows(file)) slice[kind].push(row);
  return { head: await readHead(file), slice };
}
