import { FileUp } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";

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
