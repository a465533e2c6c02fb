/** What the rest of a file says about a spelling that one column's cells leave open. */
import type { Column } from "../column.js";
import type { Dialect } from "../dialect.js";
import type { DecimalMark } from "../notation.js";
import { findDateReadings } from "./dates.js";
import { findNumberReadings } from "./numbers.js";

export interface FormatHints {
  /** The decimal mark of a column in which every number is like `example`: `1.234` or `1,234`. */
  decimalMark(example: string): { mark: DecimalMark; isSure: boolean };
  /** Whether the day comes first in dates of this pattern or its mirror image. */
  dayFirst(format: string): boolean;
}

const SAMPLED_CELLS = 200;

/** Returns a function that finds the one answer on which all columns that have one agree. It looks only once. */
function consensus<T>(columns: readonly Column[], sign: RegExp, ask: (cells: string[]) => T[]): () => T | undefined {
  let answers: Set<T> | undefined;
  return () => {
    answers ??= new Set(
      columns.flatMap(({ cells }) => {
        const sample = cells
          .slice(0, SAMPLED_CELLS)
          .filter((cell): cell is string => typeof cell === "string" && /\d/.test(cell));
        const own = sample.some((cell) => sign.test(cell)) ? [...new Set(ask(sample))] : [];
        return own.length === 1 ? own : [];
      }),
    );
    return answers.size === 1 ? [...answers][0] : undefined;
  };
}

export function formatHintsOf(columns: readonly Column[], dialect?: Dialect): FormatHints {
  const usualMark = consensus(columns, /\d[.,]\d/, (cells) =>
    findNumberReadings(cells, 0).map(({ decimal }) => decimal),
  );
  const usualDayFirst = consensus(columns, /^\d\d?[-/.]\d\d?[-/.]\d/, (cells) =>
    findDateReadings(cells, 0).flatMap(({ format }) => (format[0] === "Y" ? [] : [format[0] === "D"])),
  );
  // Spreadsheets separate cells by semicolons where the comma is the decimal mark, and there the day comes first.
  const isContinental = dialect?.separator === ";";
  return {
    decimalMark(example) {
      const mark = usualMark();
      if (mark) return { mark, isSure: true };
      if (isContinental) return { mark: ",", isSure: example.includes(",") };
      return { mark: ".", isSure: dialect ? dialect.separator === "," : example.includes(".") };
    },
    dayFirst: (format) => usualDayFirst() ?? (isContinental || !format.includes("/")),
  };
}
