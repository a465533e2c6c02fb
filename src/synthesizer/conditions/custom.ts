/** Controllers for conditions that users state in code: by a function of a row, or by example rows. */

import { clamp, indices } from "../../base/arrays.js";
import { invalidOption, unsatisfiable } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { keptBy } from "../../pii/placeholders.js";
import type { Cells } from "../../table/column.js";
import type { Row } from "../../table/objects.js";
import { isPlaceholder } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";
import type { TableModel } from "../table-model.js";
import type { Custom } from "../where.js";
import { approach, type Goal, Pool, type Setting, trainSteering } from "./approach.js";

/** True, or a number above 0, where a row meets the condition. A number also tells how near a miss was. */
export type RowTest = (row: Row) => boolean | number;

/** The rows as objects for a user's test. Fake values are filled in later, so reading one is an error. */
function objectsOf(model: TableModel, rows: Table): Row[] {
  const objects = rows.toObjects();
  for (const fakeColumn of model.spec.standIns) {
    const { name } = model.spec.columns[fakeColumn.column];
    const get = (): never => {
      throw invalidOption(
        `the function reads ${quote(name)}, which gets fake values and is not modelled; use other columns`,
      );
    };
    for (const object of objects) {
      if (keptBy(fakeColumn).length === 0) Object.defineProperty(object, name, { get, enumerable: false });
      else if (typeof object[name] === "string" && isPlaceholder(object[name])) object[name] = null;
    }
  }
  return objects;
}

function distanceOf(result: unknown): number {
  if (typeof result === "number") return result > 0 ? 0 : Number.isNaN(result) ? Number.MAX_VALUE : 1e-9 - result;
  if (typeof result === "boolean" || result === null || result === undefined) return result ? 0 : 1;
  throw invalidOption(`the function must return true, false or a number, not ${quote(result)}`);
}

/** The share of draws that a custom condition's controllers should bring about. */
const REACHED = 0.3;

export async function fromTest(setting: Setting, test: RowTest): Promise<Custom> {
  const goal: Goal = {
    name: "the custom condition",
    distances: async (rows) => Float64Array.from(objectsOf(setting.model, rows), (row) => distanceOf(test(row))),
  };
  const isEnough = ({ hits, size }: Pool, proposals: number): boolean =>
    hits === size || (proposals > 0 && hits >= REACHED * size);
  const { proposals, pool } = await approach(setting, {}, goal, isEnough);
  if (pool.hits > 0) return { steering: proposals, goal };
  throw unsatisfiable(
    `none of ${pool.size.toLocaleString("en-US")} drawn rows meets the function; have it return a number that rises ` +
      "towards the condition and is above 0 within it, or loosen it",
  );
}

/**
 * Trains a classifier of examples against the model's own rows, whose odds are their density ratio. A part that the
 * examples lack is taken from the model's rows, and so carries no signal.
 */
export async function fromExamples(
  setting: Setting,
  columns: readonly (Cells | undefined)[],
  count: number,
): Promise<Custom> {
  const { model } = setting;
  const anything: Goal = { name: "", distances: async ({ rowCount }) => new Float64Array(rowCount) };
  const pool = await new Pool(setting, {}, anything).growTo(clamp(10 * count, 4096, 16_384));
  const examples = model.encode(columns);
  const hidden = [...examples.keys()].filter((part) => !examples[part]);
  const total = pool.size + count;
  const parts = pool.encode(indices(total).map((row) => row % pool.size));
  for (const [i, part] of parts.entries()) {
    const example = examples[i];
    if (part.kind === "code" && example?.kind === "code") part.codes.set(example.codes, pool.size);
    if (part.kind === "rank" && example?.kind === "rank") {
      part.low.set(example.low, pool.size);
      part.high.set(example.high, pool.size);
    }
  }
  const task = { data: { count: total, parts }, classes: new Int32Array(total).fill(1, pool.size), hidden };
  // A few examples are soon memorised.
  return { steering: [await trainSteering(setting, task, clamp(3 * count, 150, 600))] };
}
