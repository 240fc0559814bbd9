import { Pause } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type PointerEvent } from "react";
import { useIsLive } from "../data/replay/use-replay";
import { Overlay } from "./fetched";

/** A pointer that has been left on a list must not hold it for ever. */
const PARKED_MS = 10_000;

/**
 * Keeps rows where they are while the pointer is over them. Their content stays current. Rows that
 * come meanwhile are in `arrived`, to be shown at the end or counted. A new `filter` lets go.
 */
export function useSteadyRows<Row extends { id: string }>(rows: readonly Row[], filter = "") {
  const [held, setHeld] = useState<{ rows: readonly Row[]; filter: string }>();
  const parked = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(parked.current), []);

  // In replay, a row that was held back or kept would be of another moment than the cursor's.
  const live = useIsLive();
  const holding = live && held?.filter === filter ? held.rows : undefined;
  const steady = useMemo(
    () =>
      holding
        ? holdOrder(holding, rows)
        : { kept: rows.map((row) => ({ row, gone: false })), arrived: [] },
    [holding, rows],
  );
  const all = useMemo(
    () => [...steady.kept, ...steady.arrived.map((row) => ({ row, gone: false }))],
    [steady],
  );

  const release = () => setHeld(undefined);
  function hold(event: PointerEvent) {
    if (!live || event.pointerType === "touch") return;
    if (!holding && rows.length > 0) setHeld({ rows, filter });
    clearTimeout(parked.current);
    parked.current = setTimeout(release, PARKED_MS);
  }

  return { ...steady, all, holding, pointer: { onPointerMove: hold, onPointerLeave: release } };
}

interface HeldRow<Row> {
  row: Row;
  /** It has left the list, and stays only to keep the rows below in place. */
  gone: boolean;
}

/** The rows as they are now, each where it was in `held`, and apart from them the newcomers. */
export function holdOrder<Row extends { id: string }>(
  held: readonly Row[],
  current: readonly Row[],
): { kept: HeldRow<Row>[]; arrived: Row[] } {
  const unplaced = new Map(current.map((row) => [row.id, row]));
  const kept = held.map((old) => {
    const row = unplaced.get(old.id);
    unplaced.delete(old.id);
    return { row: row ?? old, gone: row === undefined };
  });
  return { kept, arrived: [...unplaced.values()] };
}

/** Says that a list is being held still for the pointer, and how much is waiting. */
export function HeldBack({ count }: { count: number }) {
  return count > 0 && <Overlay Icon={Pause}>{count} new, held while you point</Overlay>;
}
