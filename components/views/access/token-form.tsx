import { useRef, useState, type SyntheticEvent } from "react";
import { sendApi } from "@/components/data/stream/fetch-api";
import { Failure } from "@/components/ui/failure";
import { askSignedIn } from "@/components/data/ask-signed-in";
import { useBrowserFact } from "./use-browser-fact";

/** It stands at the address of the page that was asked for, so a reload shows that page. */
export function TokenForm() {
  const isHydrated = useBrowserFact(() => true, false);
  // Uncontrolled, to keep what is typed or filled in before hydration.
  const field = useRef<HTMLInputElement>(null);
  const [isPending, setPending] = useState(false);
  const [error, setError] = useState<Error>();

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    setPending(true);
    setError(undefined);
    signIn(field.current?.value ?? "").then(
      () => window.location.reload(),
      (failure: unknown) => {
        setPending(false);
        setError(failure as Error);
        field.current?.focus();
        field.current?.select();
      },
    );
  }

  return (
    // Should anything submit it before its script has come, a post keeps the token out of the URL.
    <form method="post" onSubmit={submit} className="space-y-4">
      {/* A password manager files a secret under a name. */}
      <input hidden readOnly name="username" autoComplete="username" value="watchglass" />
      <div>
        <label htmlFor="token" className="font-medium">
          Token
        </label>
        <input
          ref={field}
          id="token"
          name="token"
          type="password"
          autoComplete="current-password"
          autoFocus
          required
          aria-describedby="token-hint"
          className="mt-1.5 h-9 w-full rounded-md border border-faint bg-surface px-2.5 font-mono max-sm:text-base"
        />
        <p id="token-hint" className="mt-1.5 text-xs text-muted">
          It is <code>auth.token</code> in this server’s config.
        </p>
      </div>
      {error && <Failure lead="You are not signed in." error={error} />}
      <noscript>
        <p>Watchglass needs JavaScript.</p>
      </noscript>
      <button
        disabled={!isHydrated || isPending}
        className="button-primary h-9! w-full justify-center text-sm!"
      >
        {isPending ? "Signing in…" : "Sign in"}
      </button>
    </form>
  );
}

async function signIn(token: string): Promise<void> {
  await sendApi("POST", "session", { token });
  if ((await askSignedIn()) === "signed out") {
    throw new Error("The token is right, but this browser did not keep the cookie.");
  }
}
