import type { TargetedKeyboardEvent, TargetedPointerEvent, VNode } from "preact";
import { useRef } from "preact/hooks";
import { barsOf, type Histogram } from "../../../evaluate/report/histogram-plot.js";
import { edgesOf, spellEdge, type ValueRange } from "./range.js";

interface BrushProps {
  name: string;
  histogram: Histogram;
  range: ValueRange;
  onChange: (range: ValueRange) => void;
}

const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  PageDown: -5,
  PageUp: 5,
  Home: -Infinity,
  End: Infinity,
};

const within = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** Chooses whole bars of a histogram, by dragging over them or by moving two handles with the pointer or the keys. */
export function Brush({ name, histogram, range, onChange }: BrushProps): VNode {
  const bars = barsOf(histogram);
  const [start, end] = [bars[0].left, bars[bars.length - 1].right];
  // The outermost stops leave the range open, so that it takes in the values beyond the chart too.
  const stops = [-Infinity, ...bars.slice(1).map(({ from }) => from), Infinity];
  const centring = bars[0].right - (Number.isFinite(bars[0].to) ? bars[0].to : bars[0].right);
  const placeOf = (edge: number): number => within((edge + centring - start) / (end - start), 0, 1);
  const nearestStop = (place: number): number => {
    const distances = stops.map((stop) => Math.abs(placeOf(stop) - place));
    return distances.indexOf(Math.min(...distances));
  };
  const places = edgesOf(histogram, range).map(placeOf);
  const [low, high] = places.map(nearestStop);
  const change = (ends: { from?: number; to?: number }): void => {
    const from = ends.from === undefined ? range.from : spellEdge(histogram, stops[ends.from], "from");
    const to = ends.to === undefined ? range.to : spellEdge(histogram, stops[ends.to], "to");
    if (from !== range.from || to !== range.to) onChange({ ...range, from, to });
  };
  const moveHandle = (handle: number, stop: number): void =>
    change(
      handle === 0
        ? { from: within(stop, 0, Math.max(0, high - 1)) }
        : { to: within(stop, Math.min(low + 1, bars.length), bars.length) },
    );

  /** What a drag holds: a handle, or the bar at which it began. */
  const held = useRef<{ handle: number } | { bar: number } | undefined>(undefined);
  const drag = ({
    type,
    target,
    currentTarget,
    clientX,
    pointerId,
    button,
  }: TargetedPointerEvent<HTMLDivElement>): void => {
    const box = currentTarget.getBoundingClientRect();
    const place = (clientX - box.left) / box.width;
    const bar = within(
      stops.findLastIndex((stop) => placeOf(stop) <= place),
      0,
      bars.length - 1,
    );
    if (type === "pointerdown" && button === 0) {
      const { handle } = (target as HTMLElement).dataset;
      held.current = handle === undefined ? { bar } : { handle: Number(handle) };
      currentTarget.setPointerCapture(pointerId);
    }
    if (!held.current) return;
    if ("bar" in held.current)
      change({ from: Math.min(held.current.bar, bar), to: Math.max(held.current.bar, bar) + 1 });
    else if (type === "pointermove") moveHandle(held.current.handle, nearestStop(place));
  };
  const press = (handle: number) => (event: TargetedKeyboardEvent<HTMLDivElement>) => {
    if (event.key === "Escape") change({ from: 0, to: bars.length });
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    moveHandle(handle, [low, high][handle] + KEY_STEPS[event.key]);
  };
  const isSet = range.from !== "" || range.to !== "";
  return (
    <div
      class={isSet ? "brush set" : "brush"}
      onPointerDown={drag}
      onPointerMove={drag}
      onLostPointerCapture={() => {
        held.current = undefined;
      }}
    >
      <div class="brushed" style={{ left: `${100 * places[0]}%`, right: `${100 - 100 * places[1]}%` }} />
      {[range.from, range.to].map((text, handle) => (
        <div
          key={handle}
          role="slider"
          tabIndex={0}
          data-handle={handle}
          style={{ left: `${100 * places[handle]}%` }}
          aria-label={`${handle === 0 ? "Lower" : "Upper"} limit of ${name}`}
          aria-valuemin={0}
          aria-valuemax={bars.length}
          aria-valuenow={[low, high][handle]}
          aria-valuetext={text || "no limit"}
          onKeyDown={press(handle)}
        />
      ))}
    </div>
  );
}
