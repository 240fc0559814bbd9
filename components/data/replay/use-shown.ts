import { createContext, use, useEffect, useEffectEvent } from "react";
import type { Frame } from "./frame";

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
