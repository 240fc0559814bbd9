import type { Recorder } from "./recorder";
import type { Recording } from "../queries/recording";

/** The server's own history, as far as it is committed. */
export function ownRecording(recorder: Recorder, cacheOf?: Recording["cacheOf"]): Recording {
  const history = recorder.history();
  const to = recorder.committedUpTo();
  const extent = { from: history.oldest()?.at ?? to, to };
  return {
    history,
    outage: recorder.archive.outage?.error,
    extent,
    latest: () => recorder.current(),
    cacheOf,
  };
}
