import { useMutation } from "@tanstack/react-query";
import { FileUp, Upload } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { goTo } from "@/components/data/address/address";
import { sendApi } from "@/components/data/stream/fetch-api";
import type { Incident } from "@/lib/protocol/answers";
import { INCIDENT_EXTENSION, INCIDENT_LIMITS } from "@/lib/protocol/incident";

/** Uploads an incident file, and opens it unless the view has been left meanwhile. */
export function useImport() {
  const { mutate, isPending, error, variables, reset } = useMutation({ mutationFn: upload });
  function importFiles(files: FileList | null) {
    if (!files?.length || isPending) return;
    mutate([...files], {
      onSuccess: ({ id }) => goTo({ view: "incidents", incident: id, at: "" }),
    });
  }
  const name = variables?.length === 1 ? variables[0]?.name : undefined;
  return { importFiles, isPending, error, name, dismiss: reset };
}

async function upload([file, ...others]: File[]): Promise<Incident> {
  if (!file || others.length > 0) throw new Error("Import one file at a time.");
  // The server hangs up on a body that is too large, and a browser then shows no reason.
  const limit = INCIDENT_LIMITS.compressedBytes;
  if (file.size > limit) throw new Error(`An incident file may be at most ${limit / 2 ** 20} MiB.`);
  // A folder, or a file that has gone, would otherwise look like a server out of reach.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error("It cannot be read as a file.");
  });
  // It needs no idempotency key: the same file is the same incident, however often it is sent.
  return sendApi<Incident>("POST", "incidents", new Blob([bytes]));
}

interface ImportButtonProps {
  busy: boolean;
  onFiles: (files: FileList | null) => void;
}

export function ImportButton({ busy, onFiles }: ImportButtonProps) {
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

/** Takes files that are dropped anywhere on the page. A browser would leave it to show them. */
export function DropZone({ onFiles }: { onFiles: (files: FileList) => void }) {
  // Each element that the pointer crosses sends its own enter and leave.
  const [depth, setDepth] = useState(0);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "dragenter") setDepth((held) => held + 1);
    if (event.type === "dragleave") setDepth((held) => Math.max(0, held - 1));
    if (event.type !== "drop") return;
    setDepth(0);
    onFiles(event.dataTransfer.files);
  });

  useEffect(() => {
    const mounted = new AbortController();
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) {
      window.addEventListener(type, (event) => onDrag(event), { signal: mounted.signal });
    }
    return () => mounted.abort();
  }, []);

  if (depth === 0) return null;
  return (
    <div
      data-tone="accent"
      className="pointer-events-none fixed inset-0 z-50 flex bg-canvas/90 p-5"
    >
      <p className="flex flex-1 flex-col items-center justify-center gap-3 rounded-xl border-2 border-dashed border-fill bg-fill/8 text-lg font-medium text-tone">
        <FileUp aria-hidden className="size-8" />
        Drop the file to import it
      </p>
    </div>
  );
}
