import { Check, Tag, X } from "lucide-react";
import { Popover } from "radix-ui";
import { useMemo, useState } from "react";
import { pushParams, useParam } from "@/components/data/address/address";
import {
  setSelector,
  useGroupLabel,
  useScope,
  useSelector,
} from "@/components/data/address/use-labels";
import { useAnswer } from "@/components/data/stream/use-answer";
import { usePart, useShownState } from "@/components/data/stream/use-stream";
import { Popup } from "@/components/ui/controls";
import { Name, shortenArns } from "@/components/ui/name";
import { Mark } from "@/components/ui/status";
import { isLabelled, labelChoices } from "@/lib/core/selection";
import { LABELS_FORM, labelOf, parseLabels, type Labels } from "@/lib/model/labels";
import { formatNumber, plural } from "@/lib/util/format";
import { search } from "@/lib/util/search";

const MOST_VALUES = 12;

/** The one control that filters and groups every view. It is absent where nothing has a label. */
export function LabelBar() {
  const [run, upstreams] = [usePart("run"), usePart("upstreams")];
  const labelled = useMemo(() => isLabelled({ run, upstreams }), [run, upstreams]);
  const text = useParam("labels");
  const selector = useSelector();
  const group = useGroupLabel();
  if (!labelled && text === undefined && group === undefined) return null;

  return (
    <section
      aria-label="Labels"
      className="flex flex-wrap items-center gap-x-2 gap-y-1.5 border-b bg-surface px-3 py-1.5 text-xs sm:px-5"
    >
      <Popover.Root>
        <Popover.Trigger className="button">
          <Tag aria-hidden className="size-3.5" />
          Filter and group
        </Popover.Trigger>
        <Popup label="Filter and group by label" align="start">
          <Choices selector={selector ?? {}} group={group} />
        </Popup>
      </Popover.Root>
      {Object.entries(selector ?? {}).map(([name, value]) => (
        <Chip
          key={name}
          text={`${name}=${value}`}
          remove={() => setSelector(without(selector, name))}
        />
      ))}
      {group !== undefined && (
        <Chip text={`by ${group}`} remove={() => pushParams({ group: undefined })} />
      )}
      {text !== undefined && parseLabels(text) === undefined && (
        <>
          <Chip text={text} remove={() => setSelector({})} />
          <p role="alert" className="flex items-center gap-1.5">
            <Mark of="warn" /> This filter is not applied. {LABELS_FORM}
          </p>
        </>
      )}
      {selector && <Elsewhere />}
    </section>
  );
}

function without(selector: Labels | undefined, name: string): Labels {
  return Object.fromEntries(Object.entries(selector ?? {}).filter(([each]) => each !== name));
}

function Chip({ text, remove }: { text: string; remove: () => void }) {
  return (
    <button
      aria-label={`Remove ${text}`}
      onClick={remove}
      className="button max-w-full bg-sunken! font-mono"
    >
      <span className="truncate">{shortenArns(text)}</span>
      <X aria-hidden className="size-3 shrink-0 text-muted" />
    </button>
  );
}

/** A filter that was left on must not pass for an all-clear. */
function Elsewhere() {
  const { elsewhere = 0 } = useAnswer("verdict", useScope()) ?? {};
  if (elsewhere === 0) return null;
  return (
    <button
      onClick={() => setSelector({})}
      className="ml-auto text-muted underline underline-offset-2 hover:text-ink"
    >
      {plural(elsewhere, "problem")} outside this filter
    </button>
  );
}

function Choices({ selector, group }: { selector: Labels; group: string | undefined }) {
  const state = useShownState();
  // As they were on opening, so that no button moves under the pointer.
  const [choices] = useState(() => labelChoices(state));
  const [query, setQuery] = useState("");
  const matches = search(query);
  const found = choices
    .map(([name, values]) => ({
      name,
      values: values.filter((value) => matches(`${name}=${value}`)),
    }))
    .filter(({ values }) => values.length > 0);

  return (
    <>
      <input
        aria-label="Find a label"
        placeholder="Find a label"
        spellCheck={false}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        className="h-7 w-full rounded-md border bg-surface px-2 placeholder:text-muted"
      />
      {found.length === 0 && <p className="text-muted">No label matches.</p>}
      <div className="max-h-[60dvh] space-y-3 overflow-y-auto">
        {found.map(({ name, values }) => (
          <div
            key={name}
            role="group"
            aria-label={name}
            className="flex flex-wrap items-center gap-1.5"
          >
            <div className="flex w-full items-center justify-between gap-3">
              <span className="truncate font-mono text-xs font-medium">{name}</span>
              <label className="flex shrink-0 items-center gap-1.5 text-xs text-muted">
                <input
                  type="checkbox"
                  aria-label={`Group by ${name}`}
                  checked={group === name}
                  onChange={() => pushParams({ group: group === name ? undefined : name })}
                  className="accent-ink"
                />
                Group by
              </label>
            </div>
            {values.slice(0, MOST_VALUES).map((value) => {
              const isOn = labelOf(selector, name) === value;
              const next = isOn ? without(selector, name) : { ...selector, [name]: value };
              return (
                <button
                  key={value}
                  aria-pressed={isOn}
                  title={value}
                  onClick={() => setSelector(next)}
                  className="button max-w-full aria-pressed:border-ink"
                >
                  {isOn && <Check aria-hidden className="size-3 shrink-0" />}
                  <Name name={value} />
                </button>
              );
            })}
            {values.length > MOST_VALUES && (
              <span className="text-xs text-muted">
                and {formatNumber(values.length - MOST_VALUES)} more
              </span>
            )}
          </div>
        ))}
      </div>
    </>
  );
}
