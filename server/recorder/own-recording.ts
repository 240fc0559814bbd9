import type { Recorder } from "./recorder";
import type { Recording } from "../queries/recording";

/** The server's own history, up to this moment. */
export function ownRecording(recorder: Recorder, cacheOf?: Recording["cacheOf"]): Recording {
  const history = recorder.history();
  const to = recorder.clock.now();
  const extent = { from: history.oldest()?.at ?? to, to };
  return {
    history,
    outage: recorder.archive.outage?.error,
    extent,
    latest: () => recorder.current(),
    cacheOf,
  };
}
