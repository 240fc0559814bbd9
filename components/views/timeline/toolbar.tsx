import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut, type LucideIcon } from "lucide-react";
import { ToggleGroup } from "radix-ui";
import { pushParams, setParams } from "@/components/data/address/address";
import { useExtent } from "@/components/data/replay/use-kept";
import { useReplay } from "@/components/data/replay/use-replay";
import { SearchField, Segmented } from "@/components/ui/controls";
import { useKeys } from "@/components/ui/keys";
import { laneKinds, laneTitles } from "@/lib/timeline/timeline";
import { around, pan, presets, zoom } from "@/lib/timeline/zoom";
import { contains, middleOf } from "@/lib/util/interval";
import { RangeForm } from "./range-form";
import { select, useFilter, useSelection } from "./use-filter";
import type { ViewRange } from "./use-view-range";

const options = [...Object.keys(presets), "all"].map((value) => ({
  value,
  label: value === "all" ? "All" : value,
}));

export function Toolbar({ view }: { view: ViewRange }) {
  const { range, following = "" } = view;
  const { at, incident } = useReplay();
  const extent = useExtent();
  const selection = useSelection();
  const anchor =
    at !== undefined && contains(range, at) ? at : following ? range.to : middleOf(range);

  const moves: { keys: string[]; name: string; Icon: LucideIcon; move: () => void }[] = [
    {
      keys: ["["],
      name: "Earlier",
      Icon: ChevronLeft,
      move: () => view.slide((shown) => pan(shown, -0.25)),
    },
    {
      keys: ["-"],
      name: "Zoom out",
      Icon: ZoomOut,
      move: () => view.slide((shown) => zoom(shown, 2, anchor)),
    },
    {
      keys: ["+", "="],
      name: "Zoom in",
      Icon: ZoomIn,
      move: () => view.slide((shown) => zoom(shown, 0.5, anchor)),
    },
    {
      keys: ["]"],
      name: "Later",
      Icon: ChevronRight,
      move: () => view.slide((shown) => pan(shown, 0.25)),
    },
  ];

  useKeys(({ key }) => {
    if (at === undefined || (key !== "i" && key !== "o")) {
      return moves.find(({ keys }) => keys.includes(key))?.move;
    }
    const { from, to } = selection ?? range;
    const ends =
      key === "i"
        ? { from: at, to: to > at ? to : range.to }
        : { from: from < at ? from : range.from, to: at };
    return () => select(ends);
  });

  function choose(preset: string) {
    const [, length] = Object.entries(presets).find(([name]) => name === preset) ?? [];
    if (length === undefined) {
      if (extent) view.show(around(extent, 0));
    } else if (incident === undefined) {
      pushParams({ from: undefined, to: undefined, last: preset });
    } else
      view.show({ from: Math.round(anchor - length / 2), to: Math.round(anchor + length / 2) });
  }

  return (
    <div className="flex flex-wrap items-center gap-2">
      <Segmented label="Time range" value={following} onChange={choose} options={options} />
      <div className="flex">
        {moves.map(({ keys, name, Icon, move }) => (
          <button
            key={name}
            aria-label={name}
            title={`${name} (${keys[0] ?? ""})`}
            onClick={move}
            className="button px-2 not-first:-ml-px not-first:rounded-l-none not-last:rounded-r-none"
          >
            <Icon aria-hidden className="size-3.5" />
          </button>
        ))}
      </div>
      <RangeForm view={view} />
      <SearchField label="Filter the timeline" className="min-w-40 flex-1 xl:ml-auto xl:max-w-64" />
      <KindFilter />
    </div>
  );
}

/** With none pressed, every kind is shown. */
function KindFilter() {
  const { kinds } = useFilter();
  return (
    <ToggleGroup.Root
      type="multiple"
      aria-label="Show only these lanes"
      value={kinds.length === laneKinds.length ? [] : [...kinds]}
      onValueChange={(chosen) => setParams({ lanes: chosen.join() })}
      className="flex flex-wrap gap-1"
    >
      {laneKinds.map((kind) => (
        <ToggleGroup.Item
          key={kind}
          value={kind}
          className="button px-1.5 text-muted hover:text-ink aria-pressed:border-ink aria-pressed:bg-ink aria-pressed:text-surface sm:px-2"
        >
          {laneTitles.get(kind)}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
