import { useEffect, useEffectEvent, useRef, useState, type PointerEvent } from "react";
import { pan, zoom } from "@/lib/timeline/zoom";
import { lengthOf, type Interval } from "@/lib/util/interval";
import type { ViewRange } from "./use-view-range";

/** A press that moves less than this is a click. */
const SLOP_PX = 4;
const PX_PER_WHEEL_LINE = 16;
const ZOOM_PER_PX = 1.004;

/** Where the pointer is. */
export interface Spot {
  at: number;
  /** The time that a few pixels stand for. */
  nearMs: number;
  /** The key of the lane. */
  lane?: string;
  x: number;
  y: number;
}

interface Handlers {
  onClick: (spot: Spot) => void;
  onBrush: (range: Interval) => void;
}

/** Click, drag to brush, drag the axis or with Shift to pan, and Ctrl with the wheel to zoom. */
export function useGestures({ range, slide }: ViewRange, { onClick, onBrush }: Handlers) {
  const ref = useRef<HTMLDivElement>(null);
  const press = useRef<{ start: Spot; range: Interval; pans: boolean; moved: boolean }>(undefined);
  const [hover, setHover] = useState<Spot>();
  const [brush, setBrush] = useState<Interval>();
  const plotBox = () => ref.current?.querySelector("[data-plot]")?.getBoundingClientRect();

  function spotOf({ clientX: x, clientY: y, target }: PointerEvent | WheelEvent) {
    const box = plotBox();
    if (!box || !(target instanceof Element)) return undefined;
    const share = (x - box.left) / box.width;
    const at = Math.round(range.from + Math.min(Math.max(share, 0), 1) * lengthOf(range));
    const lane = target.closest("[data-lane]")?.getAttribute("data-lane") ?? undefined;
    const isOnPlot = share >= 0 && share <= 1 && !target.closest("button");
    const onAxis = target.closest("[data-axis]") !== null;
    return { at, nearMs: (6 * lengthOf(range)) / box.width, lane, x, y, isOnPlot, onAxis, box };
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const spot = spotOf(event);
    if (!spot) return;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PX_PER_WHEEL_LINE;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) slide((shown) => zoom(shown, ZOOM_PER_PX ** dy, spot.at));
    else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
      slide((shown) => pan(shown, (dx || dy) / spot.box.width));
    } else return;
    event.preventDefault();
  });
  useEffect(() => {
    // React's own wheel listener is passive, and could not keep the browser from zooming the page.
    const stopper = new AbortController();
    const options = { passive: false, signal: stopper.signal };
    ref.current?.addEventListener("wheel", (event) => onWheel(event), options);
    return () => stopper.abort();
  }, []);

  function onPointerDown(event: PointerEvent) {
    const start = spotOf(event);
    if (event.button !== 0 || !start?.isOnPlot) return;
    press.current = { start, range, pans: event.shiftKey || start.onAxis, moved: false };
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function onPointerMove(event: PointerEvent) {
    const spot = spotOf(event);
    const held = press.current;
    setHover(spot?.isOnPlot && !held ? spot : undefined);
    if (!spot || !held) return;
    held.moved ||= Math.abs(spot.x - held.start.x) > SLOP_PX;
    if (!held.moved) return;
    if (held.pans) slide(() => pan(held.range, (held.start.x - spot.x) / spot.box.width));
    else setBrush(between(held.start.at, spot.at));
  }

  function onPointerUp(event: PointerEvent) {
    const [held, spot] = [press.current, spotOf(event)];
    letGo();
    if (!held || !spot) return;
    if (!held.moved) onClick(held.start);
    else if (!held.pans) onBrush(between(held.start.at, spot.at));
  }

  function letGo() {
    press.current = undefined;
    setBrush(undefined);
  }

  const onPointerLeave = () => setHover(undefined);
  const surface = { onPointerDown, onPointerMove, onPointerUp, onPointerLeave };
  return { hover, brush, surface: { ...surface, ref, onPointerCancel: letGo } };
}

function between(a: number, b: number): Interval {
  return { from: Math.min(a, b), to: Math.max(a, b) };
}
