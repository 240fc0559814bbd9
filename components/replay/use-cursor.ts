import { useCallback, useEffect, useRef, useState } from "react";
import { isoTime } from "@/lib/model";
import { pushParams, setParams, useParam } from "../navigation/use-url";

/** Browsers refuse a page that rewrites its address more than a few times a second. */
const ADDRESS_EVERY_MS = 500;

/** The address's `at`, and where the cursor has moved since that was written. */
interface Ahead {
  incident: string | undefined;
  addresses: (string | undefined)[];
  at: string;
}

const addressed = (name: string) => new URLSearchParams(location.search).get(name) || undefined;

/** The cursor as text. It moves at once, and the address follows at its own pace. */
export function useCursor(): [at: string | undefined, move: (at: number) => void] {
  const inAddress = useParam("at");
  const incident = useParam("incident");
  const [ahead, setAhead] = useState<Ahead>();
  const writing = useRef<ReturnType<typeof setTimeout>>(undefined);
  const wanted = useRef("");

  const move = useCallback((to: number) => {
    const at = (wanted.current = isoTime(Math.round(to)));
    const from = { at: addressed("at"), incident: addressed("incident") };
    const write = (change: typeof setParams) => {
      const written = wanted.current;
      change({ at: written });
      setAhead((held) => held && { ...held, addresses: [...held.addresses.slice(-2), written] });
      writing.current = setTimeout(() => {
        writing.current = undefined;
        // A link or Back has gone elsewhere meanwhile, and that wins.
        if (addressed("at") === written && wanted.current !== written) write(setParams);
      }, ADDRESS_EVERY_MS);
    };
    setAhead((held) => ({ incident: from.incident, addresses: held?.addresses ?? [from.at], at }));
    const leavesLive = from.at === undefined && from.incident === undefined;
    if (leavesLive) clearTimeout(writing.current);
    if (leavesLive || !writing.current) write(leavesLive ? pushParams : setParams);
  }, []);
  useEffect(() => () => clearTimeout(writing.current), []);

  // Next reports a new address late, so all that this has just written count as its own.
  const index = ahead && ahead.incident === incident ? ahead.addresses.indexOf(inAddress) : -1;
  if (ahead && (index < 0 || ahead.at === inAddress)) setAhead(undefined);
  else if (ahead && index > 0) setAhead({ ...ahead, addresses: ahead.addresses.slice(index) });
  return [ahead && index >= 0 ? ahead.at : inAddress, move];
}
