import type { RecordedEvent } from "@/lib/core/events";
import { isoTime } from "@/lib/model/fields";
import { threadNames, type History, type ThreadDeath } from "../history";
import { HEAP_GROWTH_BYTES } from "../limits";

/** A thread that dies is started again, and the time without the probing thread is a gap. */
export function checkThreads(deaths: ThreadDeath[], events: readonly RecordedEvent[]): string[] {
  const gaps = events.filter((event) => event.type === "observation.gap");
  const isGap = ({ from, to }: ThreadDeath) =>
    gaps.some(
      (gap) => gap.cause === "crash" && Date.parse(gap.from) <= to && Date.parse(gap.to) >= from,
    );
  const what = ({ name, from }: ThreadDeath) => `the ${name} thread's death at ${isoTime(from)}`;
  return [
    ...threadNames
      .filter((name) => !deaths.some((death) => death.name === name))
      .map((name) => `no ${name} thread was killed`),
    ...deaths.filter(({ isBack }) => !isBack).map((death) => `nothing came after ${what(death)}`),
    ...deaths
      .filter((death) => death.name === "probing" && !isGap(death))
      .map((death) => `${what(death)} is not a gap`),
  ];
}

/**
 * The heap after a collection does not grow in the second half of a run. In the first, code is
 * still being compiled and buffers of a fixed size are filling.
 */
export function checkHeap(heap: History["heap"]): string[] {
  const [middle, last] = [heap[Math.floor((heap.length - 1) / 2)], heap.at(-1)];
  if (!middle || !last || middle === last) return ["the heap was not measured twice"];
  const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  if (last.bytes - middle.bytes <= HEAP_GROWTH_BYTES) return [];
  return [
    `it grew from ${mebibytes(middle.bytes)} at ${isoTime(middle.at)} to ${mebibytes(last.bytes)}`,
  ];
}
