export interface HeldRow<Row> {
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
