import type { ReactNode } from "react";
import { appPath } from "@/components/data/address/paths";
import { Logo } from "./logo";

/** A page with no live data behind it. Its link loads the dashboard afresh. */
export function DeadEnd({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="mx-auto flex h-dvh max-w-md flex-col items-center justify-center p-6 text-center">
      <title>{`${title} · Watchglass`}</title>
      <Logo />
      <h1 className="mt-8 text-2xl font-semibold tracking-tight">{title}</h1>
      <p className="mt-2 wrap-anywhere text-muted">{children}</p>
      <a href={appPath("/")} className="button mt-6">
        Go to the Overview
      </a>
    </main>
  );
}
