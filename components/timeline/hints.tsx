import { Mouse } from "lucide-react";
import { Popover } from "radix-ui";
import { Kbd } from "../ui/kbd";
import { Popup } from "../ui/popup";

const hints = [
  { does: "Set the cursor", how: "Click, or on the axis", keys: ["←", "→"] },
  { does: "Select a range", how: "Drag, or at the cursor", keys: ["i", "o"] },
  { does: "Zoom", how: "Ctrl and wheel, or", keys: ["+", "-"] },
  { does: "Pan", how: "Drag the axis, or", keys: ["[", "]"] },
  { does: "Add a note", how: "", keys: ["n"] },
];

export function Hints() {
  return (
    <Popover.Root>
      <Popover.Trigger className="button border-transparent text-muted max-sm:hidden">
        <Mouse aria-hidden className="size-3.5" />
        How to move
      </Popover.Trigger>
      <Popup label="How to move">
        <dl className="space-y-2">
          {hints.map(({ does, how, keys }) => (
            <div key={does} className="flex items-center justify-between gap-4">
              <dt>{does}</dt>
              <dd className="flex items-center gap-1 text-xs text-muted">
                {how}
                {keys.map((key) => (
                  <Kbd key={key}>{key}</Kbd>
                ))}
              </dd>
            </div>
          ))}
        </dl>
      </Popup>
    </Popover.Root>
  );
}
