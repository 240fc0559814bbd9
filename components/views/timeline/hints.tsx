import { Mouse } from "lucide-react";
import { Popover } from "radix-ui";
import { KeyList } from "@/components/ui/keys";
import { Popup } from "@/components/ui/controls";

const hints = [
  { does: "Set the cursor", how: "Click, or on the axis", keys: ["←", "→"] },
  { does: "Select a range", how: "Drag, or at the cursor", keys: ["i", "o"] },
  { does: "Zoom", how: "Ctrl and wheel, or", keys: ["+", "-"] },
  { does: "Pan", how: "Drag the axis, or", keys: ["[", "]"] },
  { does: "Add a note", keys: ["n"] },
];

export function Hints() {
  return (
    <Popover.Root>
      <Popover.Trigger className="button border-transparent text-muted max-sm:hidden">
        <Mouse aria-hidden className="size-3.5" />
        How to move
      </Popover.Trigger>
      <Popup label="How to move">
        <KeyList rows={hints} />
      </Popup>
    </Popover.Root>
  );
}
