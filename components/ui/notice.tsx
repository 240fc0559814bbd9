import type { ReactNode } from "react";
import { needsAttention, type Tone } from "@/lib/model/assessment";
import { isSignedOut, reasonOf, Unconfirmed } from "../data/stream/fetch-api";
import { cx } from "./cx";
import { SignInLink } from "./sign-in-link";
import { Mark } from "./status";

/** Something about the selected thing that must not be overlooked. */
export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <div
      data-tone={tone}
      className={cx(
        "flex gap-2 rounded-md border px-3 py-2",
        needsAttention(tone) ? "border-fill/30 bg-fill/8" : "bg-canvas",
      )}
    >
      <Mark of={tone} className="mt-0.75 size-3.5" />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}

/** A dialog hides the page's banner, so an ended sign-in has its link wherever it is met. */
export function Reason({ error }: { error: Error }) {
  if (!isSignedOut(error)) return reasonOf(error);
  return (
    <>
      You are signed out. <SignInLink />, then try again here.
    </>
  );
}

interface FailureProps {
  lead: string;
  error: Error;
  children?: ReactNode;
}

/** Why something that the user asked for was not done, or that nobody can say whether it was. */
export function Failure({ lead, error, children }: FailureProps) {
  const isUnknown = error instanceof Unconfirmed;
  return (
    <div role="alert">
      <Notice tone={isUnknown ? "warn" : "bad"}>
        <strong className="font-medium">
          {isUnknown ? "It is not known whether that was done." : lead}
        </strong>{" "}
        <Reason error={error} /> {children}
      </Notice>
    </div>
  );
}
