import { CodeXml } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ComponentProps, type ReactNode } from "react";
import { useParam, useView } from "@/components/data/address/address";
import { appPath, views } from "@/components/data/address/paths";
import { useSelector } from "@/components/data/address/use-labels";
import { useTheme } from "@/components/data/address/use-preferences";
import { useDraft } from "@/components/data/use-draft";
import { useSession } from "@/components/data/use-session";
import { Command } from "@/components/ui/command";
import { Popup, Segmented } from "@/components/ui/controls";
import { Notice } from "@/components/ui/notice";
import { cardViews, type CardView } from "@/lib/model/card";
import { formatLabels, LABELS_FORM, sameLabels } from "@/lib/model/labels";
import { RECENT_MS } from "@/lib/model/trail";
import {
  addressedCard,
  DEFAULT_RANGE,
  describeFilter,
  filterParams,
  type Card,
} from "@/lib/protocol/cards/card";
import { presets } from "@/lib/timeline/zoom";
import { capitalise } from "@/lib/util/format";
import { embedCode } from "./embed-code";
import { MintToken, TokenList, type Minted } from "./embed-tokens";

const descriptions: Record<CardView, string> = {
  overview: "the verdict, the counts and what needs attention",
  upstreams: "the nodes, worst first",
  watches: "the watches, worst first",
  clusters: "the clusters, worst first",
  timeline: "the recent past of each upstream, watch and cluster",
};

export function CopyEmbedCode() {
  const present = useView();
  const view = cardViews.find((name) => name === present);
  if (!view) return null;
  return (
    <Popover.Root>
      <Popover.Trigger
        aria-label="Copy embed code"
        title="Copy embed code"
        className="button px-1.5!"
      >
        <CodeXml aria-hidden className="size-3.5" />
      </Popover.Trigger>
      <Popup
        label="Embed this view"
        className="card z-40 max-h-(--radix-popover-content-available-height) w-[min(34rem,100vw-1.5rem)] space-y-3 overflow-y-auto border-faint p-4 shadow-xl"
      >
        <EmbedForm view={view} />
      </Popup>
    </Popover.Root>
  );
}

function EmbedForm({ view }: { view: CardView }) {
  const session = useSession();
  // Strips reach back only as far as the state's trails do.
  const ranges = Object.entries(presets)
    .filter(([, ms]) => view === "timeline" || ms <= RECENT_MS)
    .map(([name]) => name);
  const [given, tz, show] = [useParam("range"), useParam("tz"), useParam("show")];
  const searched = useParam("q") ?? "";
  const [words = searched, setWords] = useDraft<string>(`card filter ${view} ${searched}`);
  const selected = formatLabels(useSelector());
  const [labels = selected, setLabels] = useDraft<string>(`card labels ${view} ${selected}`);
  const [theme, setTheme] = useState<string>(useTheme()[0]);
  const [range, setRange] = useState(ranges.find((name) => name === given) ?? DEFAULT_RANGE);
  // Their secrets are told only once, so neither a stray click nor another filter takes one away.
  const [minted = [], setMinted] = useDraft<Minted[]>(`minted ${view}`);

  const card = addressedCard.safeParse({ view, q: words, labels }).data;
  const token = card && minted.findLast((each) => isSameFilter(each.card, card))?.token;
  const leftOut = token === undefined ? minted.at(-1)?.card : undefined;
  const path =
    card &&
    appPath(`/embed/${view}`, {
      ...{ ...filterParams(card), show: view === "upstreams" ? show : undefined, range, tz },
      ...{ theme: theme === "system" ? undefined : theme, token },
    });
  // This browser may have come through a tunnel, and those who read the other page will not.
  const { origin } = new URL(session?.publicUrl ?? window.location.href);
  const hasSignIn = session !== undefined && session.mode !== "none";
  const mayMint = session?.role === "editor";

  return (
    <>
      <div>
        <h2 className="font-semibold">Embed this view</h2>
        <p className="text-muted">
          A live card for another page, with {descriptions[view]}.{" "}
          {path && (
            <a
              href={path}
              target="_blank"
              rel="noreferrer"
              className="font-medium text-ink underline"
            >
              Preview
            </a>
          )}
        </p>
      </div>
      {session?.frameAncestors.length === 0 && (
        <Notice tone="warn">
          No page may frame Watchglass yet. Add the page’s origin to{" "}
          <code className="text-xs">server.frameAncestors</code>, and restart.
        </Notice>
      )}
      <div className="flex flex-wrap gap-x-4 gap-y-3">
        <Field
          label="Exact labels"
          value={labels}
          onChange={setLabels}
          placeholder="Any, or such as team=pay"
          aria-invalid={!card}
        />
        <Field
          label="Filter"
          value={words}
          onChange={setWords}
          placeholder="Any part of a name"
          maxLength={200}
        />
      </div>
      <div className="flex flex-wrap gap-x-4 gap-y-3">
        <Choice
          label="Theme"
          value={theme}
          onChange={setTheme}
          among={["system", "light", "dark"]}
        />
        <Choice label="Range" value={range} onChange={setRange} among={ranges} />
      </div>
      {hasSignIn && (
        <Part title="Embed token">
          <p className="text-muted">
            A frame on another site gets no sign-in. A token shows this card, with this filter, to
            anyone who can read the page.{!mayMint && " Ask an editor to mint one."}
          </p>
          {leftOut && (
            <div role="status">
              <Notice tone="warn">
                The code below has no token. The one that you minted is only for{" "}
                {describeFilter(leftOut) || "the card with no filter"}.{" "}
                <button
                  className="font-medium underline"
                  onClick={() => {
                    setWords(leftOut.q);
                    setLabels(formatLabels(leftOut.labels));
                  }}
                >
                  Go back to that
                </button>
                , or mint another.
              </Notice>
            </div>
          )}
          {mayMint && card && !token && (
            <MintToken card={card} onMinted={(one) => setMinted([...minted, one])} />
          )}
          {token && (
            <Notice tone="ok">
              The token is in the code below. Once this page is closed, it is not shown again.
            </Notice>
          )}
        </Part>
      )}
      <Part title="Code">
        {path ? (
          <Command
            caption="Paste it into the page. The script fits the frame to the card."
            line={embedCode(origin + path, `Watchglass: ${views[view].title}`)}
          />
        ) : (
          <Notice tone="warn">The filter cannot be read. {LABELS_FORM}</Notice>
        )}
      </Part>
      {hasSignIn && mayMint && (
        <Part title="Tokens in use">
          <TokenList onRevoked={(id) => setMinted(minted.filter((one) => one.id !== id))} />
        </Part>
      )}
    </>
  );
}

function isSameFilter(a: Card, b: Card): boolean {
  return a.q === b.q && sameLabels(a.labels, b.labels);
}

interface FieldProps extends Omit<ComponentProps<"input">, "onChange"> {
  label: string;
  onChange: (value: string) => void;
}

function Field({ label, onChange, ...input }: FieldProps) {
  return (
    <label className="block flex-1 basis-48 text-xs font-medium">
      {label}
      <input
        {...input}
        onChange={(event) => onChange(event.target.value)}
        className="mt-1 h-8 w-full rounded-md border bg-surface px-2 text-sm font-normal placeholder:text-muted"
      />
    </label>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  among: string[];
  onChange: (value: string) => void;
}

function Choice({ among, ...props }: ChoiceProps) {
  return (
    <div>
      <p className="mb-1 text-xs font-medium">{props.label}</p>
      <Segmented {...props} options={among.map((value) => ({ value, label: capitalise(value) }))} />
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title} className="space-y-2 border-t pt-3">
      <h3 className="font-medium">{title}</h3>
      {children}
    </section>
  );
}
