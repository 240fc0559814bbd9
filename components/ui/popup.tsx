import { Popover } from "radix-ui";
import type { ComponentProps } from "react";

/** The panel of a `Popover.Root`. */
export function Popup({
  label,
  ...rest
}: { label: string } & ComponentProps<typeof Popover.Content>) {
  return (
    <Popover.Content
      aria-label={label}
      align="end"
      sideOffset={6}
      collisionPadding={12}
      className="card z-40 w-[min(22rem,100vw-1.5rem)] space-y-3 border-faint p-4 text-left text-sm font-normal text-ink shadow-xl"
      {...rest}
    />
  );
}
