import { Upload } from "lucide-react";
import { useRef } from "react";
import { INCIDENT_EXTENSION } from "@/lib/protocol/incident";

interface Props {
  busy: boolean;
  onFiles: (files: FileList | null) => void;
}

export function ImportButton({ busy, onFiles }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button className="button text-ink" disabled={busy} onClick={() => input.current?.click()}>
        <Upload aria-hidden className="size-3.5" />
        {busy ? "Importing…" : "Import a file"}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        accept={`${INCIDENT_EXTENSION},.gz`}
        onChange={({ target }) => {
          onFiles(target.files);
          // Otherwise the same file could not be chosen twice.
          target.value = "";
        }}
      />
    </>
  );
}
