import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { fetchApi, reasonOf } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useDraft } from "@/components/data/use-draft";
import { useSend, type Send } from "@/components/data/use-send";
import { cx } from "@/components/ui/cx";
import { Failure, Notice } from "@/components/ui/notice";
import { alertKinds, type SilenceMatches } from "@/lib/alerts/alert";
import { ruleOf } from "@/lib/alerts/rules";
import { SILENCE_LIMITS, type Matcher } from "@/lib/alerts/silence";
import { isoTime } from "@/lib/model/fields";
import { formatLabels, LABELS_FORM, parseLabels } from "@/lib/model/labels";
import { formatSome } from "@/lib/util/format";
import { TimeField } from "../timeline/time-field";
import { fieldStyle, useSignature } from "./use-signature";

const durations = {
  "30m": "30 minutes",
  "2h": "2 hours",
  "8h": "8 hours",
  "1d": "1 day",
  "7d": "7 days",
};

const label = "block flex-1 text-xs text-muted";

interface Draft {
  fields: Partial<Record<"kind" | "subject" | "labels" | "duration" | "reason", string>>;
  /** Set for a planned silence, with its start once that is filled in. */
  plan?: { start: number | undefined };
  send: Send;
}

/** What is typed lasts until the silence is kept, or Cancel is pressed. */
export function SilenceDialog({ start, onClose }: { start: Matcher; onClose: () => void }) {
  const { field, sign } = useSignature();
  const [opener] = useState(() => document.activeElement);
  const blank: Draft = {
    fields: { ...start, labels: formatLabels(start.labels), duration: "2h" },
    send: useSend(),
  };
  const [draft = blank, setDraft] = useDraft<Draft>(
    `silence ${start.kind ?? ""} ${start.subject ?? ""} ${formatLabels(start.labels)}`,
  );
  const { fields, plan, send } = draft;
  const bind = (name: keyof Draft["fields"]) => ({
    name,
    value: fields[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) =>
      setDraft({ ...draft, fields: { ...fields, [name]: target.value } }),
  });

  const labels = parseLabels(fields.labels ?? "");
  function finish() {
    setDraft(undefined);
    onClose();
  }

  const { mutate, isPending, error } = useMutation({
    mutationFn() {
      const { labels: typed, ...plain } = fields;
      const filled = Object.entries(plain).filter(([, value]) => value !== "");
      if (!labels) throw new Error(LABELS_FORM);
      const more = {
        labels: typed?.trim() ? labels : undefined,
        startsAt: plan?.start === undefined ? undefined : isoTime(plan.start),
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
              <select
                value={plan ? "later" : "now"}
                onChange={({ target }) =>
                  setDraft({
                    ...draft,
                    plan: target.value === "later" ? { start: undefined } : undefined,
                  })
                }
                className={fieldStyle}
              >
                <option value="now">Now</option>
                <option value="later">A later time</option>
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
          {plan && (
            <TimeField
              label="Maintenance starts"
              required
              value={plan.start}
              onChange={(at) => setDraft({ ...draft, plan: { start: at } })}
            />
          )}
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
          <div role="status" className="text-xs wrap-anywhere text-muted empty:hidden">
            {labels ? (
              <Matches
                kind={fields.kind ?? ""}
                subject={fields.subject?.trim() ?? ""}
                labels={formatLabels(labels)}
              />
            ) : (
              LABELS_FORM
            )}
          </div>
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
function Matches(asked: Record<"kind" | "subject" | "labels", string>) {
  const isBlank = Object.values(asked).every((part) => part === "");
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: [...queryKeys.alerts, "matches", asked],
    queryFn: ({ signal }) => fetchApi<SilenceMatches>("silences/matches", asked, signal),
    enabled: !isBlank,
    placeholderData: keepPreviousData,
  });
  if (isBlank) return null;
  if (error) return `What it matches is not known. ${reasonOf(error)}`;
  if (!data) return null;
  return (
    <div className={cx(isPlaceholderData && "opacity-50")}>
      {data.count > 0 ? (
        `It matches ${formatSome(data.names, data.count)}.`
      ) : (
        <div className="text-sm text-ink">
          <Notice tone="warn">
            This matches nothing that is watched now. A Kubernetes object counts only while it
            fails.
          </Notice>
        </div>
      )}
    </div>
  );
}
