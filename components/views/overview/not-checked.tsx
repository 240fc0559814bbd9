import { Popover } from "radix-ui";
import { Popup } from "@/components/ui/popup";
import type { Unchecked } from "@/lib/model/assessment";

/** What the verdict does not cover, one click away from it. */
export function NotChecked({ unchecked }: { unchecked: readonly Unchecked[] }) {
  return (
    <Popover.Root>
      <Popover.Trigger className="cursor-pointer underline underline-offset-2 hover:text-ink">
        What is not checked ({unchecked.length})
      </Popover.Trigger>
      <Popup label="Not checked" align="start">
        <ul tabIndex={0} className="max-h-[60dvh] space-y-3 overflow-y-auto wrap-anywhere">
          {unchecked.map(({ what, why, fix }) => (
            <li key={why + fix}>
              <p className="font-medium">{what}</p>
              <p className="text-muted">{why}</p>
              <p>{fix}</p>
            </li>
          ))}
        </ul>
      </Popup>
    </Popover.Root>
  );
}
