import { createContext, use } from "react";
import type { Step } from "./find-change";

export interface Player {
  playing: boolean;
  setPlaying: (playing: boolean) => void;
  speed: number;
  setSpeed: (speed: number) => void;
  step: (step: Step) => void;
  /** Why the last step went nowhere, for as long as the cursor stays. */
  stuck: string | undefined;
}

export const PlayerContext = createContext<Player | undefined>(undefined);

export function usePlayer(): Player {
  const player = use(PlayerContext);
  if (!player) throw new Error("usePlayer needs a ReplayProvider above it.");
  return player;
}
