import { useKeys } from "@/components/ui/use-keys";
import { usePlayer } from "@/components/data/replay/use-player";
import { useReplay } from "@/components/data/replay/use-replay";

const USES_ARROWS =
  "input, [role=slider], [role=tab], [role=radio], [role=application], [role=menu], [role$=dialog]";
const USES_SPACE = "button, summary, input:not([type=range])";

/** The keys that `KeysHelp` lists. It is a component so that a moving cursor renders only this. */
export function ReplayKeys() {
  const { at, goLive } = useReplay();
  const { playing, setPlaying, step } = usePlayer();

  useKeys(({ key, shiftKey: healthOnly, repeat }, target) => {
    if (key === "ArrowLeft" && !target.closest(USES_ARROWS)) {
      return () => step({ direction: "earlier", healthOnly });
    }
    if (at === undefined) return undefined;
    if (key === "ArrowRight" && !target.closest(USES_ARROWS)) {
      return () => step({ direction: "later", healthOnly });
    }
    if (key === " " && !repeat && !target.closest(USES_SPACE)) return () => setPlaying(!playing);
    if (key.toLowerCase() !== "l") return undefined;
    return () => {
      setPlaying(false);
      goLive();
    };
  });
  return null;
}
