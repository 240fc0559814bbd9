import { FlaskConical } from "lucide-react";

/** Marks a recording that ships with Watchglass, so that nobody takes it for their own outage. */
export function LabBadge() {
  return (
    <span className="inline-flex h-5 shrink-0 items-center gap-1 rounded-sm border px-1.5 align-top text-xs whitespace-nowrap text-muted">
      <FlaskConical aria-hidden className="size-3" />
      Lab recording
    </span>
  );
}
