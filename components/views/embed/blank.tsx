import type { ReactNode } from "react";
import { Mark } from "@/components/ui/status";
import type { Tone } from "@/lib/model/assessment";

/** Stands where a card has nothing to show. */
export function Blank(props: { mark: Tone; title: string; children: ReactNode }) {
  return (
    <div className="flex flex-col items-center px-4 py-6 text-center">
      <Mark of={props.mark} className="mb-2 size-5" />
      <h2 className="font-medium">{props.title}</h2>
      <p className="text-balance wrap-anywhere text-muted">{props.children}</p>
    </div>
  );
}

export function NothingHere({ what, q }: { what: string; q: string }) {
  return (
    <Blank mark="off" title={q === "" ? `No ${what} is watched` : `No ${what} matches`}>
      {q === ""
        ? "The card fills when Watchglass’s config names one."
        : "The card fills when one has every word of its filter in its names."}
    </Blank>
  );
}
