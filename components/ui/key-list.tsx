import { Kbd } from "./kbd";

interface Row {
  does: string;
  /** The way with a pointer, which leads up to the keys. */
  how?: string;
  keys: string[];
}

export function KeyList({ rows }: { rows: Row[] }) {
  return (
    <dl className="space-y-2">
      {rows.map(({ does, how, keys }) => (
        <div key={does} className="flex items-center justify-between gap-4">
          <dt>{does}</dt>
          <dd className="flex items-center gap-1 text-xs text-muted">
            {how}
            {keys.map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
