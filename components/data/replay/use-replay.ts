import { createContext, use, useMemo } from "react";
import { recordingOf, type Recording } from "./recording";

export interface Replay {
  /** The cursor, in epoch ms. Undefined is live. */
  at: number | undefined;
  incident: string | undefined;
  /** Whether notes may be written. */
  canEdit: boolean;
  /** Moves the cursor, as often as a pointer likes. It stays within what is kept. */
  seek: (at: number) => void;
  goLive: () => void;
}

export const ReplayContext = createContext<Replay | undefined>(undefined);

export function useReplay(): Replay {
  const replay = use(ReplayContext);
  if (!replay) throw new Error("useReplay needs a ReplayProvider above it.");
  return replay;
}

export function useRecording(): Recording {
  const { incident } = useReplay();
  return useMemo(() => recordingOf(incident), [incident]);
}
