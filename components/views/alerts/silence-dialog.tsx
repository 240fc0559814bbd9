import { useMutation } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { useLiveAnswer } from "@/components/data/stream/use-answer";
import { isoTime } from "@/lib/model/fields";
import { parseLabels, type Labels } from "@/lib/model/labels";
import { formatSome } from "@/lib/util/format";
import { useDraft } from "@/components/data/use-draft";
import { useSend, type Send } from "@/components/data/use-send";
import { Failure, Notice } from "@/components/ui/notice";
import { alertKinds } from "@/lib/alerts/alert";
import { ruleOf } from "@/lib/alerts/rules";
import { SILENCE_LIMITS, type Silence } from "@/lib/alerts/silence";
import { fieldStyle, useSignature } from "./use-signature";

export type Matcher = Pick<Silence, "kind" | "subject">;

const durations = {
  "30m": "30 minutes",
  "2h": "2 hours",
  "8h": "8 hours",
  "1d": "1 day",
  "7d": "7 days",
};
const delays = { 1: "In 1 hour", 4: "In 4 hours", 12: "In 12 hours", 24: "In 1 day" };

const label = "block flex-1 text-xs text-muted";

interface Draft {
  fields: Partial<
    Record<"kind" | "subject" | "labels" | "startsIn" | "duration" | "reason", string>
  >;
  send: Send;
}

/** What is typed lasts until the silence is kept, or Cancel is pressed. */
export function SilenceDialog({ start, onClose }: { start: Matcher; onClose: () => void }) {
  const { field, sign } = useSignature();
  const [opener] = useState(() => document.activeElement);
  const blank: Draft = { fields: { ...start, duration: "2h" }, send: useSend() };
  const [{ fields, send } = blank, setDraft] = useDraft<Draft>(
    `silence ${start.kind ?? ""} ${start.subject ?? ""}`,
  );
  const bind = (name: keyof Draft["fields"]) => ({
    name,
    value: fields[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) =>
      setDraft({ fields: { ...fields, [name]: target.value }, send }),
  });

  const labels = parseLabels(fields.labels ?? "");
  // Fixed, so that a write that is tried again is the same write.
  const [openedAt] = useState(Date.now);
  function finish() {
    setDraft(undefined);
    onClose();
  }

  const { mutate, isPending, error } = useMutation({
    mutationFn() {
      const { labels: typed, startsIn, ...plain } = fields;
      const filled = Object.entries(plain).filter(([, value]) => value !== "");
      if (!labels) throw new Error("Write each label as name=value, with commas between them.");
      const planned = startsIn ? isoTime(openedAt + Number(startsIn) * 3_600_000) : undefined;
      const more = {
        labels: typed?.trim() ? labels : undefined,
        startsAt: planned,
        author: sign(),
      };
      return send("POST", "silences", { ...Object.fromEntries(filled), ...more });
    },
    onSuccess: finish,
  });

  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Overlay className="fixed inset-0 z-50 bg-canvas/70" />
      <Dialog.Content
        onInteractOutside={(event) => event.preventDefault()}
        onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        className="card fixed top-1/2 left-1/2 z-50 max-h-dvh w-[min(28rem,100vw-1.5rem)] -translate-1/2 overflow-y-auto border-faint p-5 shadow-xl"
      >
        <Dialog.Title className="text-base font-semibold">Silence alerts</Dialog.Title>
        <Dialog.Description className="mt-1 text-muted">
          Recording goes on. What still fires when the silence ends is sent then.
        </Dialog.Description>
        <form
          className="mt-3 space-y-3"
          onSubmit={(event) => {
            event.preventDefault();
            if (!isPending) mutate();
          }}
        >
          <div className="flex gap-3">
            <label className={label}>
              Kind
              <select {...bind("kind")} className={fieldStyle}>
                <option value="">Every kind</option>
                {alertKinds.map((kind) => (
                  <option key={kind} value={kind}>
                    {ruleOf(kind).label}
                  </option>
                ))}
              </select>
            </label>
            <label className={label}>
              From
              <select {...bind("startsIn")} className={fieldStyle}>
                <option value="">Now</option>
                {Object.entries(delays).map(([hours, words]) => (
                  <option key={hours} value={hours}>
                    {words}
                  </option>
                ))}
              </select>
            </label>
            <label className={label}>
              For
              <select {...bind("duration")} className={fieldStyle}>
                {Object.entries(durations).map(([value, words]) => (
                  <option key={value} value={value}>
                    {words}
                  </option>
                ))}
              </select>
            </label>
          </div>
          <label className={label}>
            Subject, where * stands for any text
            <input
              {...bind("subject")}
              placeholder="Every subject"
              maxLength={SILENCE_LIMITS.subject}
              className={`${fieldStyle} font-mono`}
            />
          </label>
          <label className={label}>
            With the labels
            <input
              {...bind("labels")}
              placeholder="env=prod, team=pay"
              className={`${fieldStyle} font-mono`}
            />
          </label>
          {labels && (Boolean(fields.subject?.trim()) || Object.keys(labels).length > 0) && (
            <Matches subject={fields.subject?.trim()} labels={labels} />
          )}
          <label className={label}>
            Why
            <input
              {...bind("reason")}
              autoFocus
              required
              maxLength={SILENCE_LIMITS.reason}
              className={fieldStyle}
            />
          </label>
          {field}
          {error && <Failure lead="Nothing was silenced." error={error} />}
          <div className="flex justify-end gap-2">
            <button type="button" className="button" onClick={finish}>
              Cancel
            </button>
            <button className="button-primary">{isPending ? "Silencing…" : "Silence"}</button>
          </div>
        </form>
      </Dialog.Content>
    </Dialog.Root>
  );
}

/** What is watched now and would be covered, whether or not it is failing. */
function Matches({ subject, labels }: { subject: string | undefined; labels: Labels }) {
  const names = useLiveAnswer("silenced", {
    subject: subject === "" ? undefined : subject,
    labels,
  });
  if (!names) return null;
  return (
    <div role="status">
      {names.count === 0 ? (
        <Notice tone="warn">This matches nothing that is watched now.</Notice>
      ) : (
        <p className="text-xs wrap-anywhere text-muted">
          It matches {formatSome(names.first, names.count)}.
        </p>
      )}
    </div>
  );
}
