import { useVirtualizer } from "@tanstack/react-virtual";
import {
  useEffect,
  useEffectEvent,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from "react";

interface Props<Row> extends Omit<ComponentProps<"div">, "children"> {
  rows: readonly Row[];
  keyOf: (row: Row) => string;
  /** The height of every row, in rem. */
  rowRem: number;
  /** The key of a row to bring into sight. */
  reveal?: string;
  onNearEnd?: () => void;
  children: (row: Row) => ReactNode;
}

/** A list that renders only the rows in sight. */
export function VirtualList<Row>(props: Props<Row>) {
  const { rows, keyOf, rowRem, reveal, onNearEnd, children, ...scrollerProps } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [rem] = useState(() => parseFloat(getComputedStyle(document.documentElement).fontSize));
  // eslint-disable-next-line react-hooks/incompatible-library -- It only warns that the React Compiler, which is off, would skip this.
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowRem * rem,
    overscan: 8,
  });
  const items = virtualizer.getVirtualItems();

  const scrollTo = useEffectEvent((key: string | undefined) => {
    const index = rows.findIndex((row) => keyOf(row) === key);
    if (index >= 0) virtualizer.scrollToIndex(index);
  });
  useEffect(() => scrollTo(reveal), [reveal]);

  const nearEnd = items.at(-1)?.index === rows.length - 1;
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, onNearEnd]);

  return (
    <div ref={scroller} {...scrollerProps}>
      <ul className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start, size }) => {
          const row = rows[index];
          if (row === undefined) return null;
          return (
            <li
              key={keyOf(row)}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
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
