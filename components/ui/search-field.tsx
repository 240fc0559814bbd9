import { Search } from "lucide-react";
import { useEffect, useRef, type KeyboardEvent } from "react";
import { setParams, useParam } from "../data/address/use-url";
import { cx } from "./cx";

interface Props {
  label: string;
  /** The URL parameter that holds the text. */
  param?: string;
  className?: string;
}

/** `/` leads to the first of these on screen. */
export function SearchField({ label, param = "q", className }: Props) {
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
