/** What a file's other columns and its separator suggest where one column's format is ambiguous. */
import type { Column } from "../column.js";
import type { Dialect } from "../dialect.js";
import type { DecimalMark } from "../notation.js";
import { findDateFormats } from "./dates.js";
import { findNumberFormats } from "./numbers.js";

export type FormatHints = ReturnType<typeof formatHintsOf>;

const SAMPLED_CELLS = 200;

/** Lazily finds the answer on which all unambiguous columns agree. Only columns with a cell like `sign` are asked. */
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

export function formatHintsOf(columns: readonly Column[], dialect?: Dialect) {
  const usualMark = consensus(columns, /\d[.,]\d/, (cells) =>
    findNumberFormats(cells, 0).map(({ decimal }) => decimal),
  );
  const usualDayFirst = consensus(columns, /^\d\d?[-/.]\d\d?[-/.]\d/, (cells) =>
    findDateFormats(cells, 0).flatMap(({ format }) => (format[0] === "Y" ? [] : [format[0] === "D"])),
  );
  // Spreadsheets separate cells by semicolons where the comma is the decimal mark, and there the day comes first.
  const isContinental = dialect?.separator === ";";
  return {
    /** The decimal mark of a column in which every number is like `example`: `1.234` or `1,234`. */
    decimalMark(example: string): { mark: DecimalMark; isSure: boolean } {
      const mark = usualMark();
      if (mark) return { mark, isSure: true };
      if (isContinental) return { mark: ",", isSure: example.includes(",") };
      return { mark: ".", isSure: dialect ? dialect.separator === "," : example.includes(".") };
    },
    /** Whether the day comes first in dates of this pattern or its mirror image. */
    dayFirst: (format: string): boolean => usualDayFirst() ?? (isContinental || !format.includes("/")),
  };
}
