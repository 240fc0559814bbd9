import { Keyboard, Pause, Play, SkipBack, SkipForward, type LucideIcon } from "lucide-react";
import { Popover } from "radix-ui";
import type { KeyboardEvent } from "react";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { useExtent } from "@/components/data/replay/use-kept";
import { usePlayer, useReplay, useShown } from "@/components/data/replay/use-replay";
import { Popup, Segmented } from "@/components/ui/controls";
import { KeyList, useKeys } from "@/components/ui/keys";
import { formatMoment, formatTime } from "@/lib/util/format";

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

const nudges: Record<string, number | undefined> = {
  ArrowLeft: -1000,
  ArrowDown: -1000,
  ArrowRight: 1000,
  ArrowUp: 1000,
};

/** The cursor on a track from the first kept moment to the last. */
export function Scrubber() {
  const { at, seek } = useReplay();
  const extent = useExtent();
  const [zone] = useTimeZone();
  if (!extent || at === undefined) return null;
  const { from, to } = extent;
  const value = Math.min(Math.max(at, from), to);
  const share = (value - from) / Math.max(1, to - from);

  // Left to the browser, an arrow would move it by a millisecond.
  function nudge(event: KeyboardEvent) {
    const by = nudges[event.key];
    if (by === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    seek(value + by);
  }

  return (
    <div className="flex min-w-0 flex-1 items-center gap-2 text-xs text-tone">
      <span className="max-sm:hidden">{formatTime(from, zone, to)}</span>
      <div className="relative flex flex-1 items-center">
        <div className="absolute inset-x-1.75 h-1 rounded-full bg-fill/30">
          <div className="h-full rounded-full bg-tone" style={{ width: `${100 * share}%` }} />
        </div>
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={formatMoment(value, zone)}
          max={to - from}
          value={value - from}
          onChange={(event) => seek(from + event.target.valueAsNumber)}
          onKeyDown={nudge}
          className="scrubber relative"
        />
      </div>
      <span className="max-sm:hidden">{formatTime(to, zone)}</span>
    </div>
  );
}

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

export function KeysHelp({ hasLive }: { hasLive: boolean }) {
  const rows = [
    { keys: ["←", "→"], does: "Previous or next change" },
    { keys: ["Shift", "←", "→"], does: "The same, health changes only" },
    { keys: ["Space"], does: "Play or pause" },
    ...(hasLive ? [{ keys: ["L"], does: "Return to live" }] : []),
  ];
  return (
    <Popover.Root>
      <Popover.Trigger className="button max-sm:hidden">
        <Keyboard aria-hidden className="size-3.5" />
        Keys
      </Popover.Trigger>
      <Popup label="Keys">
        <KeyList rows={rows} />
      </Popup>
    </Popover.Root>
  );
}
