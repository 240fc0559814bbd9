"use client";

import { LockKeyhole } from "lucide-react";
import { useEffect, useRef, useState, useSyncExternalStore, type SyntheticEvent } from "react";
import { appPath } from "@/components/data/address/paths";
import { askSignedIn } from "@/components/data/ask-signed-in";
import { ErrorAnswer, reasonOf, sendApi } from "@/components/data/stream/fetch-api";
import { Failure, Notice } from "@/components/ui/notice";
import { OIDC_START_PATH, SIGN_IN_PATH, type SignInRefusal } from "@/lib/protocol/access";
import { SignInLink } from "@/components/ui/sign-in-link";
import { DeadEnd } from "../shell/dead-end";
import { Logo } from "../shell/logo";

const ASK_EVERY_MS = 3000;

const ownSignIn = {
  title: "Sign in to Watchglass",
  advice: "It opens in a new tab. A card on another site needs an embed token.",
};

const wordings = {
  token: ownSignIn,
  oidc: ownSignIn,
  proxy: {
    title: "You have not been let in",
    advice: "Sign-in is done by a proxy in front of Watchglass. Show this to whoever runs it.",
  },
  embed: {
    title: "This card cannot be shown",
    advice: "An editor can make a new one with “Copy embed code”.",
  },
};

interface SignInProps extends SignInRefusal {
  hasEmbedToken: boolean;
  isSignOutUnsaved: boolean;
  /** Over plain http, browsers do not tell the server. */
  seemsFramed: boolean;
}

export function SignIn(props: SignInProps) {
  const { mode, detail, hasFailed, hasEmbedToken, isSignOutUnsaved, seemsFramed } = props;
  const isFramed = useBrowserFact(() => window.self !== window.top, seemsFramed);
  const lacking = hasEmbedToken || mode === "none" ? "embed" : mode;
  const isOwn = lacking === "token" || lacking === "oidc";
  // After a failure the address is that of the attempt, which a reload would only repeat.
  useReloadOnceSignedIn(detail !== undefined && isOwn && !hasFailed);

  if (detail === undefined) {
    return mode === "none" ? (
      <DeadEnd title="There is no sign-in here">Whoever can reach this server may use it.</DeadEnd>
    ) : (
      <DeadEnd title="You are signed in">A page that was waiting goes live by itself.</DeadEnd>
    );
  }

  const { title, advice } = wordings[lacking];
  const reason = (!isOwn || hasFailed) && reasonOf({ message: detail });
  const link = mode !== "none" && <SignInLink className="button-primary" />;
  if (isFramed) {
    return (
      <main className="flex min-h-dvh flex-col items-center justify-center gap-1.5 bg-surface p-3 text-center">
        <title>{title}</title>
        <h1 className="flex items-center gap-1.5 font-semibold">
          <LockKeyhole aria-hidden className="size-3.5 shrink-0 text-muted" />
          {title}
        </h1>
        <p className="max-w-sm text-xs wrap-anywhere text-muted">
          {reason} {advice}
        </p>
        <div className="mt-1 flex">{link}</div>
      </main>
    );
  }
  return (
    <main className="mx-auto flex min-h-dvh max-w-104 flex-col items-center justify-center gap-6 p-4 pb-[12vh]">
      <title>{title}</title>
      <Logo />
      <div className="card w-full space-y-4 p-5 shadow-xs sm:p-6">
        <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
        {isSignOutUnsaved && (
          <div role="alert">
            <Notice tone="warn">
              This browser is signed out, but the server could not write that down, and keeps
              trying. If it restarts first, a copy of the old cookie would still sign in. Its log
              has the cause.
            </Notice>
          </div>
        )}
        {lacking === "token" && <TokenForm />}
        {lacking === "oidc" && <ProviderLinks {...props} />}
        {!isOwn && (
          <>
            <Notice tone="warn">{reason}</Notice>
            <p className="text-muted">{advice}</p>
            {lacking === "embed" && link}
          </>
        )}
      </div>
    </main>
  );
}

/** A sign-in in another tab serves this one too. */
function useReloadOnceSignedIn(isWaiting: boolean): void {
  useEffect(() => {
    if (!isWaiting) return;
    const mounted = new AbortController();
    async function look() {
      if (document.hidden || (await askSignedIn(mounted.signal)) !== "signed in") return;
      // A second reload would cut a slow first one short.
      clearInterval(timer);
      window.location.reload();
    }
    const timer = setInterval(() => void look(), ASK_EVERY_MS);
    return () => {
      mounted.abort();
      clearInterval(timer);
    };
  }, [isWaiting]);
}

function ProviderLinks({ next, detail = "", hasFailed }: SignInRefusal) {
  // The server is never sent the fragment.
  const hash = useBrowserFact(() => window.location.hash, "");
  const params = { next: next.startsWith(SIGN_IN_PATH) ? SIGN_IN_PATH : next + hash };
  return (
    <>
      {hasFailed ? (
        <Failure lead="That sign-in did not work." error={new Error(detail)} />
      ) : (
        <p className="text-muted">
          You sign in with your organisation’s account, and come back here.
        </p>
      )}
      <a
        href={appPath(OIDC_START_PATH, params)}
        className="button-primary h-9! w-full justify-center text-sm!"
      >
        {hasFailed ? "Try again" : "Sign in"}
      </a>
      <p className="text-center text-xs">
        <a
          href={appPath(OIDC_START_PATH, { ...params, afresh: "1" })}
          className="text-muted underline hover:text-ink"
        >
          Use another account
        </a>
      </p>
    </>
  );
}

/** It stands at the address of the page that was asked for, so a reload shows that page. */
function TokenForm() {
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
  // Here a 401 means a wrong token, and not a sign-in that has ended.
  await sendApi("POST", "session", { token }).catch((error: unknown) => {
    throw error instanceof ErrorAnswer ? new Error(error.message) : error;
  });
  if ((await askSignedIn()) === "signed out") {
    throw new Error("The token is right, but this browser did not keep the cookie.");
  }
}

const never = () => () => undefined;

/** Something that only the browser knows and that never changes. `guess` holds until hydration. */
function useBrowserFact<Fact>(read: () => Fact, guess: Fact): Fact {
  return useSyncExternalStore(never, read, () => guess);
}
