/** Generating rows of given classes. */
import { firstAbove, indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { trainClassController } from "../control/class.js";
import type { Budget, Trained } from "../diffusion/train.js";
import type { Classes } from "../table/classes.js";
import type { Cells } from "../table/column.js";
import type { Request } from "./generate.js";
import type { Preset } from "./presets.js";
import type { TableModel } from "./table-model.js";

export interface ClassOrder {
  /** The real rows' columns, by their position in the model. */
  readonly columns: readonly Cells[];
  /** The label's position in the model, or -1 if the model lacks it. */
  readonly label: number;
  readonly classes: Classes;
  /** How many rows to generate of each class. */
  readonly wanted: readonly number[];
  readonly guidance: number;
  readonly preset: Preset;
  readonly budget: Budget;
  readonly key: RandomKey;
}

/**
 * Plans rows class by class, with the score `∇ log p(x) + guidance · ∇ log p(class | x)`. A model that takes the label
 * as a known cell supplies the first unit of guidance itself, by Bayes' rule, and a controller supplies the rest.
 */
export async function planClasses(
  model: TableModel,
  { columns, label, classes, wanted, guidance, preset, budget, key }: ClassOrder,
  run: Run,
): Promise<{ request: Required<Pick<Request, "caseOf">> & Request; trained?: Trained }> {
  let count = 0;
  const ends = wanted.map((rows) => {
    count += rows;
    return count;
  });
  const hidden = model.partsOf(label);
  const labels = { cells: classes.cells, codes: indices(classes.cells.length) };
  const encoded = model.encode(columns.map((_, position) => (position === label ? labels : undefined)));
  const modelKnowsAll = hidden.length > 0 && encoded.every((part) => part?.kind !== "code" || !part.codes.includes(-1));
  const givesLabel = guidance > 0 && model.diffusion.takesKnownCells && modelKnowsAll;
  const request = {
    count,
    key: [...key, "rows"],
    caseOf: (row: number) => firstAbove(ends, row),
    beside: columns,
    known: givesLabel ? encoded : undefined,
  };
  const weight = guidance - Number(givesLabel);
  if (weight === 0 || hidden.length === model.diffusion.layout.slots.length) return { request };

  const data = { count: classes.ofRow.length, parts: model.encode(columns) };
  const task = { data, classes: classes.ofRow, classCount: classes.cells.length, hidden };
  const trained = await trainClassController(model.diffusion, task, preset.classController, budget, {
    key: [...key, "controller"],
    run,
  });
  const describe = (which: number, condition: Float32Array): void => {
    condition[which] = 1;
  };
  return { request: { ...request, steering: [{ controller: trained.controller, weight, describe }] }, trained };
}
