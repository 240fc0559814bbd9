import { useVirtualizer } from "@tanstack/react-virtual";
import {
  useEffect,
  useEffectEvent,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from "react";

const HEADING_REM = 2;

interface Props<Row> extends Omit<ComponentProps<"div">, "children"> {
  rows: readonly Row[];
  keyOf: (row: Row) => string;
  /** The height of every row, in rem. */
  rowRem: number;
  /** Picks the rows that head a group, which are lower. It cannot go with `slice`. */
  isHeading?: (row: Row) => boolean;
  /** The key of a row to bring into sight. */
  reveal?: string;
  /** For `rows` that are only a part of the list: where they lie in it, and the row to `reveal` does. */
  slice?: { from: number; total: number; revealAt?: number };
  /** Hears the place of the first row that is rendered. */
  onScrolledTo?: (index: number) => void;
  onNearEnd?: () => void;
  children: (row: Row) => ReactNode;
}

/** A list that renders only the rows in sight. */
export function VirtualList<Row>(props: Props<Row>) {
  const {
    rows,
    keyOf,
    rowRem,
    isHeading,
    reveal,
    slice,
    onScrolledTo,
    onNearEnd,
    children,
    ...scrollerProps
  } = props;
  const { from = 0, total = rows.length, revealAt } = slice ?? {};
  const scroller = useRef<HTMLDivElement>(null);
  const [rem] = useState(() => parseFloat(getComputedStyle(document.documentElement).fontSize));
  // eslint-disable-next-line react-hooks/incompatible-library -- It only warns that the React Compiler, which is off, would skip this.
  const virtualizer = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize(index) {
      const row = rows[index];
      return (row !== undefined && isHeading?.(row) ? HEADING_REM : rowRem) * rem;
    },
    // A new function has the heights worked out again, since a heading may have moved.
    ...(isHeading && { getItemKey: (index: number) => index }),
    overscan: 8,
  });
  const items = virtualizer.getVirtualItems();

  const scrollTo = useEffectEvent((key: string | undefined) => {
    const index = rows.findIndex((row) => keyOf(row) === key);
    const place = index >= 0 ? from + index : revealAt;
    if (place !== undefined) virtualizer.scrollToIndex(place);
  });
  useEffect(() => scrollTo(reveal), [reveal]);

  const first = items[0]?.index ?? 0;
  useEffect(() => onScrolledTo?.(first), [first, onScrolledTo]);

  const nearEnd = items.at(-1)?.index === total - 1;
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, onNearEnd]);

  return (
    <div ref={scroller} {...scrollerProps}>
      <ul className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start, size }) => {
          const row = rows[index - from];
          if (row === undefined) return null;
          return (
            <li
              key={keyOf(row)}
              aria-posinset={index + 1}
              aria-setsize={total}
              className="absolute inset-x-0"
              style={{ top: start, height: size }}
            >
              {children(row)}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
