import { useMemo, type ReactNode } from "react";
import { useParam } from "@/components/data/address/use-url";
import { useLink, usePart } from "@/components/data/stream/use-stream";
import { Mark } from "@/components/ui/status";
import { Time } from "@/components/ui/time";
import type { Tone } from "@/lib/model/assessment";
import { formatAge, plural } from "@/lib/util/format";
import { SignInLink } from "../access/sign-in-link";

/** Why a card is less to be trusted than it looks. No filter hides these. */
export function Caveats() {
  const { status, signedOut } = useLink();
  const { recordingStopped, clockLeadMs, stretch, demo } = usePart("run");
  const unsure = useConfigStaleCount();
  return (
    <>
      {status === "reconnecting" && (
        <Caveat tone="warn" lead="This is the last known state.">
          {signedOut ? <SignedOut /> : "The server cannot be heard."}
        </Caveat>
      )}
      {recordingStopped && (
        <Caveat tone="bad" lead="Recording has stopped.">
          Nothing since <Time at={recordingStopped.at} /> is being kept.
        </Caveat>
      )}
      {stretch && (
        <Caveat tone="warn" lead="Probes are slowed.">
          A node’s status may be {formatAge(stretch.intervalMs)} old.
        </Caveat>
      )}
      {unsure > 0 && (
        <Caveat tone="stale" lead="Config stale.">
          The watch behind {plural(unsure, "node")} is not live, so nodes may have come or gone.
        </Caveat>
      )}
      {clockLeadMs !== undefined && (
        <Caveat tone="warn" lead="The server’s clock has stepped back.">
          Times run up to {formatAge(clockLeadMs)} ahead of it.
        </Caveat>
      )}
      {demo && <Caveat tone="off" lead="This is a demo." />}
    </>
  );
}

function useConfigStaleCount(): number {
  const nodes = usePart("nodes");
  return useMemo(() => [...nodes.values()].filter((node) => node.configStale).length, [nodes]);
}

/** A token in the address wins over a sign-in, so signing in cannot bring such a card back. */
export function SignedOut() {
  return useParam("token") === undefined ? (
    <>
      You are signed out. <SignInLink />
    </>
  ) : (
    <>
      Its embed token was revoked or has expired. <SignInLink /> to mint another.
    </>
  );
}

function Caveat({ tone, lead, children }: { tone: Tone; lead: string; children?: ReactNode }) {
  return (
    <div
      role={tone === "off" ? "note" : "alert"}
      data-tone={tone}
      className="flex gap-2 border-b bg-fill/12 px-3 py-1.5 text-xs leading-4.5"
    >
      <Mark of={tone} className="mt-0.5 size-3.5" />
      <p>
        <strong className="font-medium">{lead}</strong> {children}
      </p>
    </div>
  );
}
