/** The rule for what the page may show of real rows. */

/** No value is named, and no bar is drawn, for fewer real rows than this. */
export const FEWEST_ROWS = 10;
/** Nor is a value named that fills a smaller share of the rows: in a long table, one person may have many. */
export const SMALLEST_SHARE = 0.01;

export function isCommon(rows: number, allRows: number): boolean {
  return rows >= Math.max(FEWEST_ROWS, allRows * SMALLEST_SHARE);
}

/** Neighbouring bins, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/** Joins neighbouring bins until each span holds `FEWEST_ROWS` or none, as far as there are that many in all. */
export function joinThinBins(counts: ArrayLike<number>): Span[] {
  const spans: (Span & { rows: number })[] = [];
  const isThin = (rows: number): boolean => rows > 0 && rows < FEWEST_ROWS;
  for (let bin = 0; bin < counts.length; bin++) {
    const last = spans.at(-1);
    // An empty stretch stays apart only between full bins; beside a thin one it would say where those few rows lie.
    if (last && (isThin(last.rows) || (last.rows === 0 && counts[bin] < FEWEST_ROWS))) {
      last.end = bin + 1;
      last.rows += counts[bin];
    } else spans.push({ start: bin, end: bin + 1, rows: counts[bin] });
  }
  while (spans.length > 1 && isThin(spans[spans.length - 1].rows)) {
    const [before, last] = spans.splice(-2);
    spans.push({ start: before.start, end: last.end, rows: before.rows + last.rows });
  }
  return spans.map(({ start, end }) => ({ start, end }));
}
