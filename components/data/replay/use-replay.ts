import { createContext, use, useEffect, useEffectEvent, useMemo } from "react";
import { recordingOf, type Frame, type Recording } from "./frame";
import type { Step } from "./steps";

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

/** What the views have to draw. A frame trails the cursor by the time that it takes to load. */
export type Shown =
  | { status: "live"; frame?: undefined }
  | { status: "loading"; at: number; frame?: undefined }
  | { status: "failed"; at: number; error: Error; retry: () => void; frame?: undefined }
  | { status: "replay"; at: number; frame: Frame };

export type Preload = (frame: Frame) => Promise<unknown>;

export const ShownContext = createContext<Shown>({ status: "live" });
export const PreloadsContext = createContext<Set<Preload> | undefined>(undefined);

export const useShown = () => use(ShownContext);

/** Whether the page shows the present, and so may offer to act on it. */
export const useIsLive = () => useShown().status === "live";

/** Makes each new frame wait for `load`, so that all on screen moves to its moment at once. */
export function usePreload(load: Preload): void {
  const preloads = use(PreloadsContext);
  const loadNewest = useEffectEvent(load);
  useEffect(() => {
    const preload: Preload = (frame) => loadNewest(frame);
    preloads?.add(preload);
    return () => void preloads?.delete(preload);
  }, [preloads]);
}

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
