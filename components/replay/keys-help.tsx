import { Keyboard } from "lucide-react";
import { Popover } from "radix-ui";
import { Kbd } from "../ui/kbd";
import { Popup } from "../ui/popup";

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
        <dl className="space-y-2">
          {rows.map(({ keys, does }) => (
            <div key={does} className="flex items-center justify-between gap-4">
              <dt>{does}</dt>
              <dd className="flex gap-1">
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
