/** Small-cell suppression: what the page may show of the real rows. */

/** No value is named, and no bar is drawn, for fewer real rows than this. */
export const FEWEST_ROWS = 10;
/** Nor is a value named that fills a smaller share of the rows: in a long table, one person may have many. */
export const SMALLEST_SHARE = 0.01;

export function isCommon(rows: number, allRows: number): boolean {
  return rows >= Math.max(FEWEST_ROWS, allRows * SMALLEST_SHARE);
}

/** Neighbouring bins, from `start` up to but not including `end`. */
interface Span {
  start: number;
  end: number;
}

/** Merges neighbouring bins until each span holds at least `FEWEST_ROWS` or none, if there are that many in all. */
export function mergeSmallBins(counts: ArrayLike<number>): Span[] {
  const spans: (Span & { rows: number })[] = [];
  const isSmall = (rows: number): boolean => rows > 0 && rows < FEWEST_ROWS;
  for (let bin = 0; bin < counts.length; bin++) {
    const last = spans.at(-1);
    // Empty bins stay separate only between full ones. Beside a small bin, they would reveal where its few rows lie.
    if (last && (isSmall(last.rows) || (last.rows === 0 && counts[bin] < FEWEST_ROWS))) {
      last.end = bin + 1;
      last.rows += counts[bin];
    } else spans.push({ start: bin, end: bin + 1, rows: counts[bin] });
  }
  while (spans.length > 1 && isSmall(spans[spans.length - 1].rows)) {
    const [before, last] = spans.splice(-2);
    spans.push({ start: before.start, end: last.end, rows: before.rows + last.rows });
  }
  return spans.map(({ start, end }) => ({ start, end }));
}
