import { useState, type ChangeEvent } from "react";
import { formatTime, type TimeZone } from "@/lib/util/format";
import { useTimeZone } from "@/components/data/address/use-preferences";

interface Props {
  label: string;
  required?: boolean;
  value: number | undefined;
  /** Gives nothing while the field is empty or half filled. */
  onChange: (at: number | undefined) => void;
}

/** A moment to the second, in the chosen time zone. */
export function TimeField(props: Props) {
  const [zone] = useTimeZone();
  // In another zone it is the same moment, and so other text.
  return <Field key={zone} zone={zone} {...props} />;
}

function Field({ label, required, value, onChange, zone }: Props & { zone: TimeZone }) {
  const textOf = (at: number) => formatTime(at, zone, 0).replace(" ", "T");
  const [first] = useState(value ? textOf(value) : "");

  function read({ target }: ChangeEvent<HTMLInputElement>) {
    const at = Date.parse(target.value + (zone === "utc" ? "Z" : "")) || undefined;
    const isSkipped = at !== undefined && textOf(at).slice(0, 16) !== target.value.slice(0, 16);
    target.setCustomValidity(isSkipped ? "The clocks skipped this time, for summer time." : "");
    onChange(at);
  }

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
        onChange={read}
        className="mt-1 h-8 w-full rounded-md border bg-surface px-2 text-sm text-ink"
      />
    </label>
  );
}
