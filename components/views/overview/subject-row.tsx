import type { Subject } from "@/lib/core/subjects";
import type { Reading } from "@/lib/model/reading";
import { PlaceLink } from "@/components/ui/place-link";
import { cx } from "@/components/ui/cx";
import { Mark } from "@/components/ui/status";
import { Lasting } from "@/components/ui/time";

const cleared: Reading = { tone: "off", label: "No longer listed" };

export function SubjectRow({ subject, gone }: { subject: Subject; gone?: boolean }) {
  const { kind, name, context, reason, consequence, since, place } = subject;
  const reading = gone ? cleared : subject.reading;
  const why = consequence === undefined ? reason : `${reason} · ${consequence}`;
  return (
    <li>
      <PlaceLink to={place} data-row className="row flex gap-2.5 px-4 py-2">
        <Mark of={reading.tone} className="mt-0.5 size-4" />
        <div className={cx("min-w-0 flex-1", gone && "text-muted line-through")}>
          <p className="truncate">
            <span className="mr-1 font-medium">{name}</span>{" "}
            <span className="text-muted">{context ?? (name.includes(kind) ? "" : kind)}</span>
          </p>
          <p title={why} className="wrap-anywhere text-muted max-sm:line-clamp-3 sm:truncate">
            {why}
          </p>
        </div>
        <div className="shrink-0 text-right">
          <p data-tone={reading.tone} className="font-medium text-tone">
            {reading.label}
          </p>
          <p className="text-muted">{!gone && <Lasting since={since} />}</p>
        </div>
      </PlaceLink>
    </li>
  );
}
