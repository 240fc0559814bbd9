import { useMutation } from "@tanstack/react-query";
import { BookmarkPlus } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type SyntheticEvent } from "react";
import { goTo } from "@/components/data/address/use-url";
import { useReplay } from "@/components/data/replay/use-replay";
import { sendApi } from "@/components/data/stream/fetch-api";
import { useCanEdit } from "@/components/data/use-session";
import { Failure } from "@/components/ui/failure";
import { Popup } from "@/components/ui/popup";
import { isoTime } from "@/lib/model/fields";
import { INCIDENT_LIMITS, type Incident } from "@/lib/protocol/incident";
import type { Interval } from "@/lib/util/interval";
import { TimeRange } from "./time-range";

interface Props {
  range: Interval;
  /** A title to start from. */
  title?: string;
}

/** Saves a range of the server's own history, and opens it. Inside an incident it is not offered. */
export function SaveIncident(props: Props) {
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

function SaveForm(props: Props) {
  // A range that follows the clock must not slide away while its title is typed.
  const [range] = useState(props.range);
  const [title, setTitle] = useState(props.title?.slice(0, INCIDENT_LIMITS.titleLength) ?? "");
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => {
      const body = { title, from: isoTime(range.from), to: isoTime(range.to) };
      return sendApi<Incident>("POST", "incidents/save", body);
    },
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
          onChange={(event) => setTitle(event.target.value)}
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
        <Popover.Close className="button">Cancel</Popover.Close>
        <button className="button-primary" disabled={isPending || title.trim() === ""}>
          {isPending ? "Saving…" : "Save"}
        </button>
      </div>
    </form>
  );
}
