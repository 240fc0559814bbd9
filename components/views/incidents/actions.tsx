import { useMutation, useQueryClient } from "@tanstack/react-query";
import { BookmarkPlus, Download, Trash2 } from "lucide-react";
import { AlertDialog, Popover } from "radix-ui";
import { useState, type SyntheticEvent } from "react";
import { goTo, setParams } from "@/components/data/address/address";
import { incidentRoute } from "@/components/data/replay/frame";
import { useRecording, useReplay } from "@/components/data/replay/use-replay";
import { fetchFile } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useDraft } from "@/components/data/use-draft";
import { useSend, type Send } from "@/components/data/use-send";
import { useCanEdit } from "@/components/data/use-session";
import { Popup } from "@/components/ui/controls";
import { download } from "@/components/ui/download";
import { Failure } from "@/components/ui/notice";
import { isoTime } from "@/lib/model/fields";
import type { Incident } from "@/lib/protocol/answers";
import { INCIDENT_LIMITS } from "@/lib/protocol/incident";
import type { Interval } from "@/lib/util/interval";
import { TimeRange } from "./labels";

interface IncidentProps {
  range: Interval;
  /** A title to start from. */
  title?: string;
}

/** Saves a range of the server's own history, and opens it. Inside an incident it is not offered. */
export function SaveIncident(props: IncidentProps) {
  const canEdit = useCanEdit();
  if (useReplay().incident !== undefined || !canEdit) return null;
  return (
    <Popover.Root>
      <Popover.Trigger className="button">
        <BookmarkPlus aria-hidden className="size-3.5" />
        Save as incident
      </Popover.Trigger>
      <Popover.Portal>
        <Popup label="Save as incident">
          <SaveForm {...props} />
        </Popup>
      </Popover.Portal>
    </Popover.Root>
  );
}

interface SaveDraft {
  title: string;
  send: Send;
}

function SaveForm(props: IncidentProps) {
  // A range that follows the clock must not slide away while its title is typed.
  const [range] = useState(props.range);
  const blank = {
    title: props.title?.slice(0, INCIDENT_LIMITS.titleLength) ?? "",
    send: useSend(),
  };
  const [{ title, send } = blank, setDraft] = useDraft<SaveDraft>(`incident ${blank.title}`);
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => {
      // The key must outlast the popover, even where the title was left as it came.
      setDraft({ title, send });
      const body = { title, from: isoTime(range.from), to: isoTime(range.to) };
      return send<Incident>("POST", "incidents/save", body);
    },
    onSuccess: () => setDraft(undefined),
  });

  function save(event: SyntheticEvent) {
    event.preventDefault();
    mutate(undefined, { onSuccess: ({ id }) => goTo({ view: "incidents", incident: id, at: "" }) });
  }

  return (
    <form onSubmit={save} className="space-y-3">
      <label className="block font-medium">
        Title
        <input
          value={title}
          onChange={(event) => setDraft({ title: event.target.value, send })}
          maxLength={INCIDENT_LIMITS.titleLength}
          autoComplete="off"
          className="mt-1 h-8 w-full rounded-md border bg-surface px-2 font-normal"
        />
      </label>
      <p className="text-muted">
        <TimeRange range={range} />
        <br />
        It is kept until you delete it, whatever the retention.
      </p>
      {error && <Failure lead="It was not saved." error={error} />}
      <div className="flex justify-end gap-2">
        <Popover.Close className="button" onClick={() => setDraft(undefined)}>
          Cancel
        </Popover.Close>
        <button className="button-primary" disabled={isPending || title.trim() === ""}>
          {isPending ? "Saving…" : "Save"}
        </button>
      </div>
    </form>
  );
}

/** Downloads a range of the present recording as an incident file. */
export function ExportButton({ range, title }: IncidentProps) {
  const { path } = useRecording();
  const { mutate, isPending, error, reset } = useMutation({
    // A plain link would save the server's refusal as if it were the file.
    mutationFn: () =>
      fetchFile(path("export"), {
        from: isoTime(range.from),
        to: isoTime(range.to),
        title: title?.slice(0, INCIDENT_LIMITS.titleLength),
      }),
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

interface DeleteIncidentProps {
  id: string;
  name: string;
  /** What will be lost, and what will not. */
  children: string;
}

export function DeleteIncident({ id, name, children }: DeleteIncidentProps) {
  const queries = useQueryClient();
  const send = useSend();
  const isOpen = useReplay().incident === id;
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: () => send("DELETE", incidentRoute(id)),
    onSuccess() {
      if (isOpen) setParams({ incident: undefined, at: undefined });
      void queries.invalidateQueries({ queryKey: queryKeys.incidents });
    },
  });
  if (!useCanEdit()) return null;
  return (
    <AlertDialog.Root onOpenChange={reset}>
      <AlertDialog.Trigger className="button">
        <Trash2 aria-hidden className="size-3.5" />
        Delete
      </AlertDialog.Trigger>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className="fixed inset-0 z-50 bg-canvas/70" />
        <AlertDialog.Content className="card fixed top-1/4 left-1/2 z-50 w-[min(26rem,100vw-1.5rem)] -translate-x-1/2 space-y-3 border-faint p-5 shadow-xl">
          <AlertDialog.Title className="text-base font-semibold wrap-anywhere">
            Delete “{name}”?
          </AlertDialog.Title>
          <AlertDialog.Description className="text-muted">{children}</AlertDialog.Description>
          {error && <Failure lead="It was not deleted." error={error} />}
          <div className="flex justify-end gap-2 pt-1">
            <AlertDialog.Cancel className="button">Keep it</AlertDialog.Cancel>
            <button
              data-tone="bad"
              className="button-primary bg-tone!"
              disabled={isPending}
              onClick={() => mutate()}
            >
              Delete
            </button>
          </div>
        </AlertDialog.Content>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}
