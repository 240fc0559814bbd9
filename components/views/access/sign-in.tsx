"use client";

import { LockKeyhole } from "lucide-react";
import { useEffect } from "react";
import { askSignedIn } from "@/components/data/ask-signed-in";
import { reasonOf } from "@/components/data/stream/fetch-api";
import { Notice } from "@/components/ui/notice";
import type { Refusal } from "@/lib/protocol/refusal";
import { DeadEnd } from "../shell/dead-end";
import { Logo } from "../shell/logo";
import { SignInLink } from "./sign-in-link";
import { TokenForm } from "./token-form";
import { useBrowserFact } from "./use-browser-fact";

const ASK_EVERY_MS = 3000;

const wordings = {
  token: {
    title: "Sign in to Watchglass",
    advice: "It opens in a new tab. A card on another site needs an embed token.",
  },
  proxy: {
    title: "You have not been let in",
    advice: "Sign-in is done by a proxy in front of Watchglass. Show this to whoever runs it.",
  },
  embed: {
    title: "This card cannot be shown",
    advice: "An editor can make a new one with “Copy embed code”.",
  },
};

interface Props extends Refusal {
  hasEmbedToken: boolean;
  /** Over plain http, browsers do not tell the server. */
  seemsFramed: boolean;
}

export function SignIn({ mode, detail, hasEmbedToken, seemsFramed }: Props) {
  const isFramed = useBrowserFact(() => window.self !== window.top, seemsFramed);
  const lacking = hasEmbedToken || mode === "none" ? "embed" : mode;
  useReloadOnceSignedIn(detail !== undefined && lacking === "token");

  if (detail === undefined) {
    return mode === "none" ? (
      <DeadEnd title="There is no sign-in here">Whoever can reach this server may use it.</DeadEnd>
    ) : (
      <DeadEnd title="You are signed in">A page that was waiting goes live by itself.</DeadEnd>
    );
  }

  const { title, advice } = wordings[lacking];
  const reason = lacking !== "token" && reasonOf({ message: detail });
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
        {lacking === "token" ? (
          <TokenForm />
        ) : (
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
