import { CodeXml } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type ReactNode } from "react";
import { useParam, useView } from "@/components/data/address/address";
import { appPath, views } from "@/components/data/address/paths";
import { useTheme } from "@/components/data/address/use-preferences";
import { useDraft } from "@/components/data/use-draft";
import { useSession } from "@/components/data/use-session";
import { Command } from "@/components/ui/command";
import { Popup, Segmented } from "@/components/ui/controls";
import { Notice } from "@/components/ui/notice";
import { cardViews, type CardView } from "@/lib/model/card";
import { RECENT_MS } from "@/lib/model/trail";
import { DEFAULT_RANGE } from "@/lib/protocol/cards/card";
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
  const [theme, setTheme] = useState<string>(useTheme()[0]);
  const [range, setRange] = useState(ranges.find((name) => name === given) ?? DEFAULT_RANGE);
  // Its secret is told only once, so a stray click must not take it away.
  const [minted, setMinted] = useDraft<Minted>(`minted ${view}`);

  const q = words.trim();
  const token = minted?.card.q === q ? minted.token : undefined;
  const path = appPath(`/embed/${view}`, {
    ...{ q, show: view === "upstreams" ? show : undefined, range, tz },
    ...{ theme: theme === "system" ? undefined : theme, token },
  });
  const code = embedCode(window.location.origin + path, `Watchglass: ${views[view].title}`);
  const hasSignIn = session !== undefined && session.mode !== "none";
  const mayMint = session?.role === "editor";

  return (
    <>
      <div>
        <h2 className="font-semibold">Embed this view</h2>
        <p className="text-muted">
          A live card for another page, with {descriptions[view]}.{" "}
          <a
            href={path}
            target="_blank"
            rel="noreferrer"
            className="font-medium text-ink underline"
          >
            Preview
          </a>
        </p>
      </div>
      {session?.frameAncestors.length === 0 && (
        <Notice tone="warn">
          No page may frame Watchglass yet. Add the page’s origin to{" "}
          <code className="text-xs">server.frameAncestors</code>, and restart.
        </Notice>
      )}
      <label className="block text-xs font-medium">
        Filter
        <input
          value={words}
          onChange={(event) => setWords(event.target.value)}
          placeholder="Everything"
          maxLength={200}
          className="mt-1 h-8 w-full rounded-md border bg-surface px-2 text-sm font-normal placeholder:text-muted"
        />
      </label>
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
          {mayMint && !token && <MintToken card={{ view, q }} onMinted={setMinted} />}
          {token && (
            <Notice tone="ok">
              The token is in the code below. Once this page is closed, it is not shown again.
            </Notice>
          )}
        </Part>
      )}
      <Part title="Code">
        <Command
          caption="Paste it into the page. The script fits the frame to the card."
          line={code}
        />
      </Part>
      {hasSignIn && mayMint && (
        <Part title="Tokens in use">
          <TokenList onRevoked={(id) => id === minted?.id && setMinted(undefined)} />
        </Part>
      )}
    </>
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
