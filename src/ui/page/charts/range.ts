/** A range of a column as the user reads and types it, and its place on the column's histogram. */
import type { Histogram } from "../../../evaluate/report/histogram-plot.js";
import { TIME_SCALES } from "../../../evaluate/report/units.js";

/** An empty text leaves that end open. */
export interface ValueRange {
  from: string;
  to: string;
  /** Whether `to` is itself in the range, as it is for whole numbers and days. */
  isClosed: boolean;
}

const MS_PER_DAY = 86_400_000;

export function openRange({ time, whole }: Histogram): ValueRange {
  return { from: "", to: "", isClosed: time ? time.type === "date" : whole };
}

/** The text for a range that starts at an edge between two bins, or ends there. */
export function spellEdge(histogram: Histogram, edge: number, end: "from" | "to"): string {
  const { time } = histogram;
  const isBefore = end === "to" && openRange(histogram).isClosed;
  if (!Number.isFinite(edge)) return "";
  if (!time) return String(isBefore ? edge - 1 : edge);
  const moment = TIME_SCALES[time.unit].start(edge) - (isBefore ? MS_PER_DAY : 0);
  // No clock shows 24:00.
  if (time.type === "time" && moment >= MS_PER_DAY) return end === "to" ? "" : "23:59:59";
  const text = new Date(moment).toISOString().slice(0, -5).replace("T", " ");
  return time.type === "time" ? text.slice(-8) : time.type === "date" ? text.slice(0, -9) : text;
}

/** The edges that enclose a range. An end that is open, or that cannot be read, is infinite. */
export function edgesOf({ time }: Histogram, { from, to, isClosed }: ValueRange): [number, number] {
  const read = (text: string, isEnd: boolean): number => {
    if (text.trim() === "") return Number.NaN;
    if (!time) return Number(text) + (isEnd && isClosed ? 1 : 0);
    const iso = time.type === "time" ? `1970-01-01T${text.trim()}` : text.trim().replace(" ", "T");
    const moment = Date.parse(iso.includes("T") ? `${iso}Z` : iso);
    const { count } = TIME_SCALES[time.unit];
    return isEnd ? count(isClosed ? moment : moment - 1) + 1 : count(moment);
  };
  const [low, high] = [read(from, false), read(to, true)];
  return [Number.isNaN(low) ? -Infinity : low, Number.isNaN(high) ? Infinity : high];
}
