import { isoTime } from "@/lib/model/fields";
import type { Interval } from "@/lib/util/interval";
import { takingTurns } from "@/server/util/steps";
import type { Recording } from "../recording";
import { cutSlice } from "./cut-slice";
import { writeIncident } from "./incident-file";

const inTurn = takingTurns();

/** A range as an incident file. Exports take turns, so that memory is needed for only one. */
export function exportRange(
  recording: Recording,
  { title, ...wanted }: Interval & { title?: string },
  signal: AbortSignal,
): Promise<Buffer> {
  return inTurn(async () => {
    signal.throwIfAborted();
    const { slice, ...kept } = await cutSlice(recording, wanted);
    const head = {
      title: title ?? recording.title ?? `Incident of ${kept.from}`,
      ...kept,
      createdAt: isoTime(Date.now()),
    };
    return writeIncident(head, slice);
  });
}
