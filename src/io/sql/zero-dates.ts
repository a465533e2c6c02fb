/** MySQL's 0000-00-00, which stands for no date even in a column that is NOT NULL. */
import type { Run } from "../../base/run.js";
import type { Column } from "../../table/column.js";
import { describeTable, warnAboutTable } from "./catalogue.js";
import type { TableLoad } from "./engine.js";
import { kindOf, type SqlType } from "./types.js";

/** Also true of a date whose month or day alone is zero, which no other engine has either. */
export const isZeroDate = (text: string): boolean => /^\d{4}-(?:00-\d\d|\d\d-00)(?: |$)/.test(text);

export const isDateType = (type: SqlType): boolean => /^(?:date|timestamp)/.test(kindOf(type));

/** The spellings of 0000-00-00 in a column, which a model takes for missing values. */
export function zeroDatesIn({ cells }: Column): string[] {
  return cells.filter((cell): cell is string => typeof cell === "string" && cell.startsWith("0000-00-00"));
}

/** Rows for an engine that has no zero dates: they become nulls, with a warning. */
export function withoutZeroDates(load: TableLoad, run: Run): TableLoad {
  const positions = [...load.types.keys()].filter((at) => isDateType(load.types[at]));
  const warn = (at: number): void => {
    const { name } = load.columns[at];
    const message = `${describeTable(load.table, name)} has zero dates, which only MySQL has, so they are written as nulls`;
    warnAboutTable(run, load.table, "zero_dates_emptied", message, name);
  };
  async function* rows(): ReturnType<TableLoad["rows"]> {
    for await (const batch of load.rows()) {
      for (const at of positions) {
        const zeros = batch.filter((row) => row[at]?.kind === "text" && isZeroDate(row[at].text));
        for (const row of zeros) row[at] = null;
        if (zeros.length > 0) warn(at);
      }
      yield batch;
    }
  }
  return { ...load, rows };
}
