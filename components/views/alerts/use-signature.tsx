import { useState } from "react";
import { useDraft } from "@/components/data/use-draft";
import { rememberAuthor, rememberedAuthor, useSession } from "@/components/data/use-session";
import { SILENCE_LIMITS } from "@/lib/alerts/silence";

export const fieldStyle = "mt-1 h-8 w-full rounded-md border bg-surface px-2 text-sm text-ink";

/** A field for who is acting, unless a proxy has said so. `sign` gives the request's `author`. */
export function useSignature() {
  const user = useSession()?.user;
  const [remembered] = useState(rememberedAuthor);
  const [author = remembered, setAuthor] = useDraft<string>("author");
  if (user !== undefined) {
    const field = <p className="text-xs wrap-anywhere text-muted">It will be signed {user}.</p>;
    return { field, sign: () => undefined };
  }
  const field = (
    <label className="block text-xs text-muted">
      Your name
      <input
        value={author}
        onChange={({ target }) => setAuthor(target.value)}
        maxLength={SILENCE_LIMITS.author}
        autoComplete="name"
        className={fieldStyle}
        required
      />
    </label>
  );
  function sign() {
    rememberAuthor(author);
    return author;
  }
  return { field, sign };
}
