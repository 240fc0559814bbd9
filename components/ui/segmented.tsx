import { ToggleGroup } from "radix-ui";
import type { ReactNode } from "react";

interface Props<Value extends string> {
  label: string;
  value: Value;
  onChange: (value: string) => void;
  /** `name` is for an option whose label is only a picture. */
  options: { value: Value; label: ReactNode; name?: string }[];
}

export function Segmented<Value extends string>({ label, value, onChange, options }: Props<Value>) {
  return (
    <ToggleGroup.Root
      type="single"
      aria-label={label}
      value={value}
      onValueChange={(next) => onChange(next || value)}
      // Radix sets this inline, and the CSP forbids a style attribute in HTML from the server.
      style={{ outline: undefined }}
      className="inline-flex h-7 shrink-0 rounded-md bg-sunken p-0.5 ring-1 ring-line outline-none ring-inset"
    >
      {options.map((option) => (
        <ToggleGroup.Item
          key={option.value}
          value={option.value}
          aria-label={option.name}
          title={option.name}
          className="flex items-center gap-1.5 rounded-sm px-2 text-xs font-medium whitespace-nowrap text-muted transition-colors hover:text-ink aria-checked:bg-raised aria-checked:text-ink aria-checked:shadow-sm"
        >
          {option.label}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
