import { usePart } from "@/components/data/stream/use-stream";
import type { EventOf } from "@/lib/core/events";
import { changedFields, type FieldChange } from "@/lib/kinds/watch/diff-summaries";
import { capitalise, plural } from "@/lib/util/format";

/** What a change did, field by field. */
export function Diff({ change }: { change: EventOf<"object.changed"> }) {
  const { watch, key, revision, before, after, fields, moreFields, by } = change;
  const changed = changedFields(change);
  const isEtcd = usePart("watches").get(watch)?.kind === "etcd";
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
          {fields
            ? "It was written again, with no field changed."
            : (before ?? after)
              ? "None of the fields that Watchglass keeps has changed."
              : "Only the key and the revision are kept of this value."}
        </p>
      )}
      {changed.map((field) => (
        <Field key={field.path} {...field} isWhole={fields === undefined} />
      ))}
      {moreFields !== undefined && (
        <p className="px-3 py-1.5 text-muted">And {plural(moreFields, "more field")}.</p>
      )}
      {fields && (by !== undefined || isEtcd) && (
        <p className="border-t px-3 py-1.5 text-muted">
          {by === undefined ? (
            "etcd does not record who wrote it."
          ) : (
            <>
              By the client <span className="font-mono text-ink">{by}</span>. That is the name that
              it gave itself, not a user.
            </>
          )}
        </p>
      )}
    </figure>
  );
}

/** A side of a summary's field that is absent never existed. Otherwise it may only be hidden. */
function Field({ path, before, after, change, isWhole }: FieldChange & { isWhole: boolean }) {
  if (before === undefined && after === undefined) {
    return (
      <p className="flex gap-2 px-3 font-mono leading-5">
        <span className="text-muted">~</span>
        <span>
          {path}{" "}
          <span className="font-sans text-muted">
            {change ?? "changed"}; its value is not shown
          </span>
        </span>
      </p>
    );
  }
  const hidden = isWhole || change ? undefined : "(not shown)";
  const [was, is] = [before ?? hidden, after ?? hidden];
  return (
    <div className="font-mono leading-5">
      {was !== undefined && (
        <del data-tone="bad" className="flex gap-2 bg-fill/10 px-3 no-underline">
          <span className="text-tone">−</span>
          {path}: {was}
        </del>
      )}
      {is !== undefined && (
        <ins data-tone="ok" className="flex gap-2 bg-fill/12 px-3 no-underline">
          <span className="text-tone">+</span>
          {path}: {is}
        </ins>
      )}
    </div>
  );
}
