/** Fails before training if a column's fake values would violate one of its rules. */

import { indices } from "../../base/arrays.js";
import { unsatisfiable } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { trialFakes } from "../../codec/json/write.js";
import { describeColumns } from "../../constraints/keys.js";
import { fakesIn, findViolations, type Rule } from "../../constraints/kinds/rule.js";
import { codesIn } from "../../constraints/rules/codes.js";
import { buildCells, cellAt } from "../../table/column.js";
import { type ColumnSchema, limitsOf } from "../../table/column-schema.js";
import { isNumeric } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { Table, takeRows } from "../../table/table.js";
import { isFaked, type TypedColumn } from "../../table/typed.js";
import type { Relation } from "../relation.js";

const TRIAL_ROWS = 2000;
/** Text that may repeat is faked again where it violates a rule, so only this share of it has to pass. */
const LEAST_PASSING = 0.2;

/** The share of fake values that meet some rules, put into real rows that do. `column` has the schema to be tried. */
async function passingShare(real: Table, column: TypedColumn, position: number, rules: Rule[]): Promise<number> {
  const isNull = nullTest(column.schema);
  const broken = new Set((await findViolations(rules, real)).flat());
  const usable = indices(real.rowCount).filter((row) => !broken.has(row) && !isNull(cellAt(column, row)));
  if (usable.length === 0) return 1;
  const { columns, dialect, rowCount } = takeRows(real, usable.subarray(0, TRIAL_ROWS));
  const make = trialFakes(column, position, ["trial"]);
  const tried = new Table(columns.with(position, { ...column, ...buildCells(rowCount, (row) => make(row)) }), dialect);
  return 1 - new Set((await findViolations(rules, tried)).flat()).size / rowCount;
}

/**
 * `columns`, with another schema for those whose fake values would violate a rule: a number that was to get ids is
 * modelled after all, and any other column follows the pattern of the real values. The columns in `keys` stay as they are.
 */
export async function conformToRules(
  { name, real }: Relation,
  columns: readonly TypedColumn[],
  rules: readonly Rule[],
  keys: readonly number[],
  run: Run,
): Promise<TypedColumn[]> {
  const conformed = [...columns];
  for (const [position, column] of columns.entries()) {
    const own = rules.filter(
      (rule) => fakesIn(rule.term, columns).includes(position) && codesIn([rule], columns).length === 0,
    );
    if (own.length === 0 || keys.includes(position) || !isFaked(column.schema)) continue;
    const { type, unique, nulls } = column.schema;
    const share = await passingShare(real, column, position, own);
    if (share >= (type === "id" || unique ? 1 : LEAST_PASSING)) continue;
    const subject = describeColumns(name, [column]);
    const inferred = real.columns[position];
    const patterned: ColumnSchema = { type: "id", nulls, ...limitsOf(column.schema) };
    if (type === "id" && isNumeric(inferred.schema.type)) {
      conformed[position] = inferred;
      const message =
        `${subject} is modelled as a number, since new ids would break a rule, so generated rows and the model ` +
        "may hold its real values; if they identify anyone, loosen the rule";
      run.warn({ code: "identifying_values_kept", table: name, column: column.name, message });
    } else if ((await passingShare(real, { ...column, schema: patterned }, position, own)) === 1) {
      conformed[position] = { ...column, schema: patterned };
      const message = `${subject} gets random values in the pattern of its real ones, since its usual ones would break a rule`;
      run.warn({ code: "fakes_follow_pattern", table: name, column: column.name, message });
    } else if (share === 0 || type === "id" || unique) {
      throw unsatisfiable(
        `the fake values of ${subject} break ${own.map(({ sql }) => quote(sql, 200)).join(" or ")}; in a schema, ` +
          'declare another kind of fake for that column, or the type "category" to reuse its real values',
      );
    }
  }
  return conformed;
}
