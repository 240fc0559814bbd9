import { Search } from "lucide-react";
import { Popover, ToggleGroup } from "radix-ui";
import { useEffect, useRef, type ComponentProps, type KeyboardEvent, type ReactNode } from "react";
import { setParams, useParam } from "../data/address/address";
import { cx } from "./cx";

interface SearchFieldProps {
  label: string;
  /** The URL parameter that holds the text. */
  param?: string;
  className?: string;
}

/** `/` leads to the first of these on screen. */
export function SearchField({ label, param = "q", className }: SearchFieldProps) {
  const text = useParam(param) ?? "";
  const input = useRef<HTMLInputElement>(null);

  // The address sets the field only when something else has changed it, so the caret stays put.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = text;
  }, [text]);

  function clearOnEscape(event: KeyboardEvent<HTMLInputElement>) {
    if (event.key !== "Escape") return;
    if (event.currentTarget.value === "") event.currentTarget.blur();
    event.currentTarget.value = "";
    setParams({ [param]: undefined });
  }

  return (
    <div className={cx("relative min-w-0", className)}>
      <Search aria-hidden className="absolute top-1.75 left-2 size-3.5 text-muted" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        defaultValue={text}
        onChange={(event) => setParams({ [param]: event.target.value })}
        onKeyDown={clearOnEscape}
        className="peer h-7 w-full rounded-md border bg-surface pr-2 pl-7 placeholder:text-muted"
      />
      {param === "q" && (
        <kbd
          aria-hidden
          className="pointer-events-none absolute top-1.5 right-1.5 hidden size-4 rounded-sm border text-center text-2xs leading-3.5 text-muted sm:peer-placeholder-shown:block"
        >
          /
        </kbd>
      )}
    </div>
  );
}

interface SegmentedProps<Value extends string> {
  label: string;
  value: Value;
  onChange: (value: string) => void;
  /** `name` is for an option whose label is only a picture. */
  options: { value: Value; label: ReactNode; name?: string }[];
}

export function Segmented<Value extends string>({
  label,
  value,
  onChange,
  options,
}: SegmentedProps<Value>) {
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
