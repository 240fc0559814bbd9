import { Keyboard } from "lucide-react";
import { Popover } from "radix-ui";
import { KeyList } from "@/components/ui/key-list";
import { Popup } from "@/components/ui/popup";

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
