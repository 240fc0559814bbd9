import { useMutation } from "@tanstack/react-query";
import { useState, type SyntheticEvent } from "react";
import { useDraft } from "@/components/data/use-draft";
import { useSend } from "@/components/data/use-send";
import { Command } from "@/components/ui/command";
import { Failure } from "@/components/ui/notice";
import { Segmented } from "@/components/ui/controls";
import { commandLine } from "@/lib/kinds/wait/command-line";
import { WAIT_LIMITS } from "@/lib/kinds/wait/wait";
import type { Watch } from "@/lib/kinds/watch/watch";

const timeouts = [
  { value: "1m", label: "1 min" },
  { value: "10m", label: "10 min" },
  { value: "1h", label: "1 h" },
];

interface Props {
  watch: Watch;
  objectKey: string;
  suggestions: [string, ...string[]];
}

export function StartWait({ watch, objectKey: key, suggestions }: Props) {
  // The suggestions follow the object, but what the button starts must not change by itself.
  const [first] = useState(suggestions[0]);
  const [typed = first, setTyped] = useDraft<string>(`goal ${watch.id} ${key}`);
  const [timeout = "10m", chooseTimeout] = useDraft<string>(`timeout ${watch.id} ${key}`);
  const send = useSend();
  const goal = typed.trim();
  const { mutate, reset, isPending, error } = useMutation({
    mutationFn: () => send("POST", "waits", { watch: watch.id, key, for: goal, timeout }),
  });

  function choose(text: string) {
    setTyped(text);
    reset();
  }

  function start(event: SyntheticEvent) {
    event.preventDefault();
    if (!isPending) mutate();
  }

  return (
    <form aria-label="Start a wait" onSubmit={start} className="space-y-2.5 px-4 py-3 sm:px-5">
      <div className="flex flex-wrap items-center gap-2">
        <label className="flex flex-1 basis-64 items-center gap-2 font-medium whitespace-nowrap">
          Wait for
          <input
            value={typed}
            onChange={(event) => choose(event.target.value)}
            placeholder="jsonpath={.status.phase}=Running"
            required
            maxLength={WAIT_LIMITS.goalLength}
            autoComplete="off"
            spellCheck={false}
            className="h-7 w-0 flex-1 rounded-md border bg-surface px-2 font-mono text-xs font-normal placeholder:text-muted"
          />
        </label>
        <div className="flex items-center gap-2">
          <span aria-hidden className="text-muted">
            up to
          </span>
          <Segmented label="Timeout" value={timeout} onChange={chooseTimeout} options={timeouts} />
          <button className="button-primary">Start</button>
        </div>
      </div>
      <div role="group" aria-label="Suggestions" className="flex flex-wrap gap-1.5">
        {suggestions.map((suggestion) => (
          <button
            key={suggestion}
            type="button"
            aria-pressed={suggestion === goal}
            onClick={() => choose(suggestion)}
            className="h-6 max-w-full truncate rounded-full border px-2.5 font-mono text-xs text-muted transition-colors hover:text-ink aria-pressed:border-faint aria-pressed:bg-sunken aria-pressed:text-ink"
          >
            {suggestion}
          </button>
        ))}
      </div>
      {error && <Failure lead="It was not started." error={error} />}
      {goal !== "" && (
        <Command
          caption={`Or in a terminal whose current context points at ${watch.cluster ?? "this cluster"}`}
          line={commandLine({ target: watch.target, key, goal, timeout })}
        />
      )}
    </form>
  );
}
