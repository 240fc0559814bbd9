import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState, type SyntheticEvent } from "react";
import type { EmbedToken } from "@/lib/protocol/access";
import { describeFilter, type Card } from "@/lib/protocol/cards/card";
import { formatMoment } from "@/lib/util/format";
import { useTimeZone } from "@/components/data/address/use-preferences";
import { views } from "@/components/data/address/paths";
import { fetchApi } from "@/components/data/stream/fetch-api";
import { queryKeys } from "@/components/data/stream/query-cache";
import { useDraft } from "@/components/data/use-draft";
import { useSend, type Send } from "@/components/data/use-send";
import { Failure } from "@/components/ui/notice";
import { Fetched } from "@/components/ui/fetched";

export type Minted = EmbedToken & { token: string };

const queryKey = [...queryKeys.fetched, "embed tokens"];
const lifetimes = {
  "1d": "1 day",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
  "365d": "1 year",
};

export function MintToken({ card, onMinted }: { card: Card; onMinted: (minted: Minted) => void }) {
  const queries = useQueryClient();
  const blank = { label: "", lifetime: "90d", send: useSend() };
  const [draft = blank, setDraft] = useDraft<{ label: string; lifetime: string; send: Send }>(
    `token ${card.view}`,
  );
  const { label, lifetime, send } = draft;
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => send<Minted>("POST", "embed-tokens", { label, card, lifetime }),
    onSuccess(minted) {
      onMinted(minted);
      setDraft(undefined);
      void queries.invalidateQueries({ queryKey });
    },
  });

  function mint(event: SyntheticEvent) {
    event.preventDefault();
    mutate();
  }

  return (
    <form onSubmit={mint} className="space-y-2">
      <div className="flex flex-wrap gap-2">
        <input
          aria-label="Label"
          placeholder="Label: where it is used"
          value={label}
          onChange={(event) => setDraft({ ...draft, label: event.target.value })}
          maxLength={100}
          className="h-7 min-w-0 flex-1 basis-44 rounded-md border bg-surface px-2 placeholder:text-muted"
        />
        <select
          aria-label="Lifetime"
          value={lifetime}
          onChange={(event) => setDraft({ ...draft, lifetime: event.target.value })}
          className="button"
        >
          {Object.entries(lifetimes).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
        <button className="button-primary" disabled={isPending || label.trim() === ""}>
          Mint token
        </button>
      </div>
      {error && <Failure lead="No token was minted." error={error} />}
    </form>
  );
}

export function TokenList({ onRevoked }: { onRevoked: (id: string) => void }) {
  const query = useQuery({
    queryKey,
    queryFn: ({ signal }) => fetchApi<{ tokens: EmbedToken[] }>("embed-tokens", {}, signal),
  });
  const send = useSend();
  const revoke = useMutation({
    mutationFn: (id: string) => send("DELETE", `embed-tokens/${encodeURIComponent(id)}`),
    onSuccess: (_, id) => onRevoked(id),
    onSettled: () => query.refetch(),
  });
  return (
    <>
      {revoke.error && <Failure lead="It was not revoked." error={revoke.error} />}
      <Fetched query={{ ...query, isRefetching: false }} what="the tokens">
        {({ tokens }) =>
          tokens.length === 0 ? (
            <p className="text-muted">There are none.</p>
          ) : (
            <ul className="space-y-2">
              {tokens.map((token) => (
                <TokenRow key={token.id} token={token} revoke={() => revoke.mutate(token.id)} />
              ))}
            </ul>
          )
        }
      </Fetched>
    </>
  );
}

/** Revoking cannot be undone, and blanks a card that others rely on, so it takes two clicks. */
function TokenRow({ token, revoke }: { token: EmbedToken; revoke: () => void }) {
  const { label, card, createdBy, expiresAt } = token;
  const [zone] = useTimeZone();
  const [isAsking, setAsking] = useState(false);
  const action = isAsking ? "Really revoke" : "Revoke";
  const facts = [
    `${views[card.view].title} ${describeFilter(card)}`.trim(),
    createdBy && `by ${createdBy}`,
    `until ${formatMoment(Date.parse(expiresAt), zone)}`,
  ];
  return (
    <li className="flex items-center gap-3">
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">{label}</p>
        <p className="text-xs text-muted">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      <button
        aria-label={`${action} ${label}`}
        className={isAsking ? "button-primary" : "button"}
        onClick={({ detail: clicks }) => {
          if (!isAsking) setAsking(true);
          // Neither a double click nor a held key has read the question.
          else if (clicks <= 1) revoke();
        }}
        onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
        onBlur={() => setAsking(false)}
      >
        {action}
      </button>
    </li>
  );
}
