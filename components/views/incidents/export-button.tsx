import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Popover } from "radix-ui";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchFile } from "@/components/data/stream/fetch-api";
import { download } from "@/components/ui/download";
import { Failure } from "@/components/ui/failure";
import { Popup } from "@/components/ui/popup";
import { isoTime } from "@/lib/model/fields";
import type { Interval } from "@/lib/util/interval";

/** Downloads a range of the present recording as an incident file. */
export function ExportButton({ range }: { range: Interval }) {
  const { path } = useRecording();
  const { mutate, isPending, error, reset } = useMutation({
    // A plain link would save the server's refusal as if it were the file.
    mutationFn: () =>
      fetchFile(path("export"), { from: isoTime(range.from), to: isoTime(range.to) }),
    onSuccess: download,
  });
  return (
    <Popover.Root open={error !== null} onOpenChange={reset}>
      <Popover.Anchor asChild>
        <button className="button" disabled={isPending} onClick={() => mutate()}>
          <Download aria-hidden className="size-3.5" />
          {isPending ? "Exporting…" : "Export"}
        </button>
      </Popover.Anchor>
      <Popup label="Export">
        {error && <Failure lead="Nothing was exported." error={error} />}
      </Popup>
    </Popover.Root>
  );
}
