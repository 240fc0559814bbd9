import { Pause, Play, SkipBack, SkipForward, type LucideIcon } from "lucide-react";
import { Segmented } from "@/components/ui/segmented";
import { usePlayer } from "@/components/data/replay/use-player";
import { useShown } from "@/components/data/replay/use-shown";

const SPEEDS = [1, 5, 15, 60];

export function PlayerControls() {
  const { playing, setPlaying, speed, setSpeed, step } = usePlayer();
  const { frame } = useShown();
  return (
    <>
      <div className="flex gap-1">
        <Control
          name="Previous change"
          hotkey="←"
          Icon={SkipBack}
          onClick={() => step({ direction: "earlier" })}
        />
        <Control
          name={playing ? "Pause" : "Play"}
          hotkey="Space"
          Icon={playing ? Pause : Play}
          disabled={!frame}
          onClick={() => setPlaying(!playing)}
        />
        <Control
          name="Next change"
          hotkey="→"
          Icon={SkipForward}
          onClick={() => step({ direction: "later" })}
        />
      </div>
      <Segmented
        label="Speed"
        value={String(speed)}
        onChange={(value) => setSpeed(Number(value))}
        options={SPEEDS.map((each) => ({ value: String(each), label: `${each}×` }))}
      />
    </>
  );
}

interface ControlProps {
  name: string;
  hotkey: string;
  Icon: LucideIcon;
  disabled?: boolean;
  onClick: () => void;
}

function Control({ name, hotkey, Icon, ...button }: ControlProps) {
  return (
    <button aria-label={name} title={`${name} (${hotkey})`} className="button px-1.5!" {...button}>
      <Icon aria-hidden className="size-3.5 fill-current" />
    </button>
  );
}
