/** What `--where` and `--share` ask of one table of histories, divided into what concerns entities and what rows. */

import type { Division } from "../../synthesizer/shares.js";
import { concerning, type HistoryModel } from "./split.js";

/** One combination of shares, with the condition. Its `sql` is empty if it asks for nothing. */
export interface HistoryCase {
  readonly sql: string;
  readonly share: number;
  /** The parts of `sql` that name only an entity's own cells, and the others. */
  readonly onEntity?: string;
  readonly onRow?: string;
}

/** The line break ends any comment. */
function conjunction(texts: readonly string[]): string | undefined {
  return texts.length > 1 ? texts.map((sql) => `(${sql}${sql.includes("--") ? "\n" : ""})`).join(" AND ") : texts[0];
}

/** In the order of `allocateCases`. */
export async function historyCases(
  { tables: [{ spec }] }: HistoryModel,
  divisions: readonly Division[],
  where: string | undefined,
): Promise<HistoryCase[]> {
  const conditions = where === undefined ? [] : [where];
  const all = [...conditions, ...divisions.flat().map(({ sql }) => sql)];
  const own = await concerning(spec.columns.slice(0, spec.shown), all);
  const combinations = divisions.reduce(
    (sofar, division) =>
      division.flatMap((each) =>
        sofar.map(({ texts, share }) => ({ texts: [...texts, each.sql], share: share * each.share })),
      ),
    [{ texts: conditions, share: 1 }],
  );
  return combinations.map(({ texts, share }) => ({
    sql: conjunction(texts) ?? "",
    share,
    onEntity: conjunction(texts.filter((sql) => own.includes(sql))),
    onRow: conjunction(texts.filter((sql) => !own.includes(sql))),
  }));
}
