import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";

/** A command line, and a button that copies it. */
export function Command({ caption, line }: { caption: string; line: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState<string>();
  const Icon = copied === line ? Check : Copy;

  async function copy() {
    try {
      await navigator.clipboard.writeText(line);
      setCopied(line);
    } catch {
      // A page served over plain HTTP has no clipboard, so leave the line ready for Ctrl-C.
      if (code.current) getSelection()?.selectAllChildren(code.current);
    }
  }

  return (
    <figure className="space-y-1 text-xs">
      <figcaption className="wrap-anywhere text-muted">{caption}</figcaption>
      <div className="flex items-start gap-2">
        <code
          ref={code}
          className="flex-1 rounded-md bg-sunken px-2 py-1.5 font-mono whitespace-pre-wrap wrap-anywhere"
        >
          {line}
        </code>
        <button type="button" onClick={() => void copy()} className="button">
          <Icon aria-hidden className="size-3.5" />
          {copied === line ? "Copied" : "Copy"}
        </button>
      </div>
    </figure>
  );
}
