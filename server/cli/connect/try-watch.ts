import { scoped } from "@/server/util/signals";
import type { Cursor, Source } from "@/server/sources/watch/source";

/** A source may accept a watch, and cancel it with its next message. */
const HOLD_MS = 500;

/** Resolves once a watch has been accepted and has stayed open for a moment. */
export function tryWatch<Value>(source: Source<Value>, from: Cursor, signal: AbortSignal) {
  return scoped(signal, (scope) => {
    return new Promise<void>((resolve, reject) => {
      const ignore = () => undefined;
      const opened = () => setTimeout(resolve, HOLD_MS);
      const sink = { opened, confirmed: ignore, receiving: ignore, advanced: ignore };
      const endedAtOnce = () => reject(new Error("the watch was closed as soon as it was opened"));
      source.watch(from, sink, scope.signal).then(endedAtOnce, reject);
    });
  });
}
