import { diffSummaries } from "@/lib/kinds/watch/diff-summaries";
import type { EventOf } from "@/lib/core/events";
import { capitalise } from "@/lib/util/format";

/** What a change did to the fields that may be shown. */
export function Diff({ change }: { change: EventOf<"object.changed"> }) {
  const { key, revision, before, after } = change;
  const changed = diffSummaries(before, after);
  return (
    <figure className="overflow-hidden rounded-md border text-xs wrap-anywhere">
      <figcaption className="flex flex-wrap justify-between gap-x-4 border-b bg-canvas px-3 py-1.5">
        <span className="font-mono">{key}</span>
        <span className="text-muted">
          {capitalise(change.change)}
          {change.inferred ? ", found at" : " at"} revision {revision}
        </span>
      </figcaption>
      {changed.length === 0 && (
        <p className="px-3 py-1.5 text-muted">
          {(before ?? after)
            ? "None of the fields that Watchglass keeps has changed."
            : "Only the key and the revision are kept of this value."}
        </p>
      )}
      {changed.map(({ path, before, after }) => (
        <div key={path} className="font-mono leading-5">
          {before !== undefined && (
            <del data-tone="bad" className="flex gap-2 bg-fill/10 px-3 no-underline">
              <span className="text-tone">−</span>
              {path}: {before}
            </del>
          )}
          {after !== undefined && (
            <ins data-tone="ok" className="flex gap-2 bg-fill/12 px-3 no-underline">
              <span className="text-tone">+</span>
              {path}: {after}
            </ins>
          )}
        </div>
      ))}
    </figure>
  );
}
