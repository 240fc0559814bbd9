import { useCallback, useEffect, useRef, useState } from "react";
import { isoTime } from "@/lib/model";
import { pushParams, setParams, useParam } from "../navigation/use-url";

/** Browsers refuse a page that rewrites its address more than a few times a second. */
const ADDRESS_EVERY_MS = 500;

/** Where the cursor has moved since the address was written. */
interface Ahead {
  at: string;
  incident: string | undefined;
  /** Next reports an address late, so each `at` lately written may still be the one it reports. */
  addresses: (string | undefined)[];
}

const addressed = (name: string) => new URLSearchParams(location.search).get(name) || undefined;

/** The cursor as text. It moves at once, and the address follows at its own pace. */
export function useCursor() {
  const inAddress = useParam("at");
  const incident = useParam("incident");
  const [ahead, setAhead] = useState<Ahead>();
  const resting = useRef<ReturnType<typeof setTimeout>>(undefined);
  const wanted = useRef("");
  // A busy Next can put an address back for a moment, when it renders one that has been replaced.
  const lately = useRef<(string | undefined)[]>([]);
  useEffect(() => () => clearTimeout(resting.current), []);

  const move = useCallback(
    (to: number) => {
      // The move was meant for a recording that a link has just left.
      if (addressed("incident") !== incident) return;
      const at = (wanted.current = isoTime(Math.round(to)));
      const before = addressed("at");
      setAhead((held) => ({ at, incident, addresses: held?.addresses ?? [before] }));
      if (before === undefined && incident === undefined) write(pushParams);
      else if (resting.current === undefined) write(setParams);

      function write(change: typeof setParams) {
        const written = wanted.current;
        change({ at: written });
        lately.current = [...lately.current.slice(-3), written];
        setAhead((held) => held && { ...held, addresses: [...held.addresses, written] });
        clearTimeout(resting.current);
        resting.current = setTimeout(() => {
          resting.current = undefined;
          // A link or Back has gone elsewhere meanwhile, and that wins.
          if (!lately.current.includes(addressed("at"))) setAhead(undefined);
          else if (wanted.current !== written) write(setParams);
        }, ADDRESS_EVERY_MS);
      }
    },
    [incident],
  );

  const leave = useCallback(() => {
    setAhead(undefined);
    if ((addressed("at") ?? addressed("incident")) === undefined) return;
    pushParams({ at: undefined, incident: undefined });
  }, []);

  const index = ahead && ahead.incident === incident ? ahead.addresses.indexOf(inAddress) : -1;
  if (ahead && (index < 0 || ahead.at === inAddress)) setAhead(undefined);
  else if (ahead && index > 0) setAhead({ ...ahead, addresses: ahead.addresses.slice(index) });
  return { cursor: ahead && index >= 0 ? ahead.at : inAddress, move, leave };
}
