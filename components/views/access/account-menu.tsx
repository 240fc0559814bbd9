import { useMutation } from "@tanstack/react-query";
import { LogOut, UserRound } from "lucide-react";
import { Popover } from "radix-ui";
import { SIGN_IN_PATH, type Session } from "@/lib/protocol/access";
import { appPath } from "@/components/data/address/paths";
import { ErrorAnswer, sendApi } from "@/components/data/stream/fetch-api";
import { useLiveLink } from "@/components/data/stream/use-live";
import { Failure } from "@/components/ui/notice";
import { Popup } from "@/components/ui/controls";
import { Time } from "@/components/ui/time";
import { SignInLink } from "@/components/ui/sign-in-link";
import { useSession } from "@/components/data/use-session";

const roles = {
  editor: "Editor: you can read everything, and write notes, silences, waits and incidents.",
  viewer: "Viewer: you can read everything, and change nothing.",
  embed: "Embed token: you can read one card.",
};

export function AccountMenu() {
  const session = useSession();
  if (!session || session.mode === "none") return null;
  return (
    <Popover.Root>
      <Popover.Trigger aria-label="Account" title={session.user} className="button px-1.5!">
        <UserRound aria-hidden className="size-3.5" />
      </Popover.Trigger>
      <Popup label="Account" style={{ maxWidth: "18rem" }}>
        <Account {...session} />
      </Popup>
    </Popover.Root>
  );
}

function Account({ mode, role, user, expiresAt }: Session) {
  const { signedOut } = useLiveLink();
  const signOut = useMutation({
    mutationFn: () => sendApi("DELETE", "session"),
    // Whoever signs out does not mean to leave the data on screen.
    onSuccess: () => window.location.reload(),
    onError(error) {
      const isUnsaved = error instanceof ErrorAnswer && error.status === 503;
      if (isUnsaved) window.location.assign(appPath(SIGN_IN_PATH, { unsaved: "1" }));
    },
  });

  if (signedOut) {
    return (
      <div className="flex items-center justify-between gap-3">
        <p className="font-medium">You are signed out</p>
        <SignInLink className="button-primary" />
      </div>
    );
  }
  return (
    <>
      <div>
        <p className="font-medium wrap-anywhere">{user ?? "Signed in with the token"}</p>
        <p className="mt-0.5 text-muted">{roles[role]}</p>
      </div>
      {signOut.error && <Failure lead="You are still signed in." error={signOut.error} />}
      {mode !== "proxy" && (
        <div className="flex items-center justify-between gap-3 border-t pt-3">
          <p className="text-xs text-muted">
            {expiresAt !== undefined && (
              <>
                Until <Time at={expiresAt} />
              </>
            )}
          </p>
          <button className="button" disabled={signOut.isPending} onClick={() => signOut.mutate()}>
            <LogOut aria-hidden className="size-3.5" />
            Sign out
          </button>
        </div>
      )}
    </>
  );
}
