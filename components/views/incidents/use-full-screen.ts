import { useEffect, useEffectEvent } from "react";

/**
 * Fills the screen while the component is on it. A browser may refuse, as it does for a pasted
 * link, and the page then fills its window. In full screen it keeps Escape to itself, and
 * `onLeft` is all that the page hears of that.
 */
export function useFullScreen(onLeft: () => void): void {
  const left = useEffectEvent(onLeft);
  useEffect(() => {
    const onChange = () => {
      if (!document.fullscreenElement) left();
    };
    document.addEventListener("fullscreenchange", onChange);
    if (document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(ignore);
    return () => {
      document.removeEventListener("fullscreenchange", onChange);
      if (document.fullscreenElement) document.exitFullscreen().catch(ignore);
    };
  }, []);
}

const ignore = () => undefined;
