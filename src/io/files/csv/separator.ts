import { RelddpmError } from "../../../base/error.js";
import { SEPARATORS } from "../../../table/dialect.js";
import { HEAD_ROWS, isBlank } from "../layout.js";
import { Scanner } from "./scanner.js";

/** The number of cells in each of the first non-empty rows. A parse error ends the list with a 0. */
function widthsUnder(separator: string, head: string, isWhole: boolean, skipped: number): number[] {
  const widths: number[] = [];
  try {
    for (const { texts } of new Scanner("", separator, skipped).push(head, isWhole)) {
      if ((texts.length > 1 || !isBlank(texts[0])) && widths.push(texts.length) === HEAD_ROWS) break;
    }
  } catch (error) {
    if (!(error instanceof RelddpmError)) throw error;
    widths.push(0);
  }
  return widths;
}

/**
 * The separator under which most of a file's first rows have the same number of cells, and then the one that gives
 * most columns. Undefined for a single column.
 */
export function detectSeparator(head: string, isWhole: boolean, skipped: number): string | undefined {
  const candidates = SEPARATORS.flatMap((separator) => {
    const widths = widthsUnder(separator, head, isWhole, skipped);
    const share = (width: number): number => widths.filter((other) => other === width).length / widths.length;
    const [width] = widths.filter((cells) => cells > 1).sort((a, b) => share(b) - share(a) || b - a);
    if (width === undefined) return [];
    // A first line without it is a title only if a whole table follows: else the separator stands within cells.
    const table = widths.slice(widths.indexOf(width));
    if (widths[0] <= 1 && (table.length < 2 || table.includes(1))) return [];
    return [{ separator, width, agreement: share(width) }];
  });
  // A comma loses a tie, because it is the likeliest to stand inside names and numbers.
  candidates.sort(
    (a, b) =>
      b.agreement - a.agreement || b.width - a.width || Number(a.separator === ",") - Number(b.separator === ","),
  );
  return candidates[0]?.separator;
}
