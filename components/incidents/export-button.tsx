import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Popover } from "radix-ui";
import { isoTime } from "@/lib/model";
import type { Interval } from "@/lib/recent/spans";
import { useRecording } from "../replay/use-replay";
import { fetchFile } from "../stream/fetch-api";
import { download } from "../ui/download";
import { Failure } from "../ui/failure";
import { Popup } from "../ui/popup";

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
