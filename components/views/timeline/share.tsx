import { useMutation } from "@tanstack/react-query";
import copy from "copy-to-clipboard";
import { Check, ClipboardCopy, Sheet } from "lucide-react";
import { Popover } from "radix-ui";
import { useEffect, type ReactNode } from "react";
import { useRecording } from "@/components/data/replay/use-replay";
import { fetchFile } from "@/components/data/stream/fetch-api";
import { download } from "@/components/ui/download";
import { Failure } from "@/components/ui/notice";
import { Popup } from "@/components/ui/controls";
import { isoTime } from "@/lib/model/fields";
import type { Interval } from "@/lib/util/interval";
import { filterParams, useFilter } from "./use-filter";

const CONFIRM_MS = 2500;

interface Props {
  range: Interval;
  of?: "timeline" | "report";
}

export function CopyMarkdown({ range, of = "timeline" }: Props) {
  const action = useReport(`${of}.md`, range, async (file) => copyText(await file.text()));
  const { isSuccess, reset } = action;
  useEffect(() => {
    const timer = isSuccess ? setTimeout(reset, CONFIRM_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isSuccess, reset]);
  const Icon = isSuccess ? Check : ClipboardCopy;
  return (
    <Action action={action} failure="Nothing was copied.">
      <Icon aria-hidden className="size-3.5" />
      <span aria-live="polite">{isSuccess ? "Copied" : "Copy as Markdown"}</span>
    </Action>
  );
}

export function DownloadCsv({ range, of = "timeline" }: Props) {
  return (
    <Action action={useReport(`${of}.csv`, range, download)} failure="Nothing was downloaded.">
      <Sheet aria-hidden className="size-3.5" />
      <span className="sr-only">Download</span> CSV
    </Action>
  );
}

function useReport(route: string, range: Interval, take: (file: File) => void | Promise<void>) {
  const { path } = useRecording();
  const { q, lanes, labels, group } = filterParams(useFilter());
  const params = { from: isoTime(range.from), to: isoTime(range.to), q, lanes, labels, group };
  return useMutation({ mutationFn: async () => take(await fetchFile(path(route), params)) });
}

async function copyText(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Over plain http there is no `navigator.clipboard`, and only a selection can be copied.
    if (!copy(text, { format: "text/plain" })) throw new Error("The browser refused.");
  }
}

interface ActionProps {
  action: ReturnType<typeof useReport>;
  failure: string;
  children: ReactNode;
}

function Action({ action: { mutate, isPending, error, reset }, failure, children }: ActionProps) {
  return (
    <Popover.Root open={error !== null} onOpenChange={reset}>
      <Popover.Anchor asChild>
        <button
          className="button aria-busy:opacity-50"
          aria-busy={isPending}
          onClick={() => mutate()}
        >
          {children}
        </button>
      </Popover.Anchor>
      <Popup label={failure}>{error && <Failure lead={failure} error={error} />}</Popup>
    </Popover.Root>
  );
}
