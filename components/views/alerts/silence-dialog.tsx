import { useMutation } from "@tanstack/react-query";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { useDraft } from "@/components/data/use-draft";
import { useSend, type Send } from "@/components/data/use-send";
import { Failure } from "@/components/ui/notice";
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
const label = "block flex-1 text-xs text-muted";

interface Draft {
  fields: Partial<Record<"kind" | "subject" | "duration" | "reason", string>>;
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

  function finish() {
    setDraft(undefined);
    onClose();
  }

  const { mutate, isPending, error } = useMutation({
    mutationFn(form: FormData) {
      const filled = [...form].filter(([, value]) => value !== "");
      return send("POST", "silences", { ...Object.fromEntries(filled), author: sign() });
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
            if (!isPending) mutate(new FormData(event.currentTarget));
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
