import { useState } from "react";
import { formatTime } from "@/lib/util/format";
import { useTimeZone } from "@/components/data/address/use-preferences";

interface Props {
  label: string;
  required?: boolean;
  start: number | undefined;
  /** Gives nothing while the field is empty or half filled. */
  onChange: (at: number | undefined) => void;
}

/** A moment to the second, in the chosen time zone. */
export function TimeField({ label, required, start, onChange }: Props) {
  const [zone] = useTimeZone();
  const [first] = useState(start === undefined ? "" : formatTime(start, zone, 0).replace(" ", "T"));
  return (
    <label className="block min-w-0 flex-1 text-xs text-muted">
      {label}
      {zone === "utc" && " (UTC)"}
      <input
        type="datetime-local"
        step={1}
        min="1971-01-01T00:00"
        max="8999-01-01T00:00"
        required={required}
        defaultValue={first}
        onChange={({ target: { value } }) =>
          onChange(Date.parse(value + (zone === "utc" ? "Z" : "")) || undefined)
        }
        className="mt-1 h-8 w-full rounded-md border bg-surface px-2 text-sm text-ink"
      />
    </label>
  );
}
