import { ChevronRight } from "lucide-react";
import { Collapsible } from "radix-ui";
import type { ReactNode } from "react";
import { setParams, useParam } from "@/components/data/address/address";

interface Props {
  watch: string;
  /** The URL parameter that holds the `seq` of the open row. */
  param: string;
  seq: number;
  summary: ReactNode;
  children: ReactNode;
}

/** A row of an event that opens to its details. */
export function Disclosure({ watch, param, seq, summary, children }: Props) {
  return (
    <Collapsible.Root
      asChild
      open={useParam(param) === String(seq)}
      onOpenChange={(open) => setParams({ watch, [param]: open ? seq : undefined })}
    >
      <li>
        <Collapsible.Trigger
          data-row
          className="row group flex min-h-8.5 w-full items-center gap-3 px-4 py-1 text-left sm:px-5"
        >
          {summary}
          <ChevronRight
            aria-hidden
            className="size-3.5 shrink-0 text-muted transition-transform group-aria-expanded:rotate-90"
          />
        </Collapsible.Trigger>
        <Collapsible.Content className="space-y-3 px-4 pt-2 pb-4 sm:px-5">
          {children}
        </Collapsible.Content>
      </li>
    </Collapsible.Root>
  );
}
