import { invalidData } from "../base/error.js";
import { fromExamples, fromTest, type RowTest } from "../synthesizer/conditions/custom.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Data } from "./data.js";
import { Controller } from "./handles.js";
import { Job } from "./job.js";
import { type OptionsOf, parseOptions } from "./options/parse.js";
import { alignToModel, readRowsFor } from "./pipeline/given.js";

export interface ControllerOptions extends OptionsOf<"controller"> {}

const FEWEST_EXAMPLES = 5;

export async function trainController(
  model: TableModel,
  condition: RowTest | Data,
  options: ControllerOptions,
): Promise<Controller> {
  const job = await Job.start(parseOptions("controller", options));
  const setting = { model, key: [job.seed, "custom"], run: job };
  if (typeof condition === "function") return new Controller(model, await fromTest(setting, condition));
  const examples = await readRowsFor(model, condition, job);
  const [columns, rowCount] = [alignToModel(model, examples, "the examples"), examples.rowCount];
  if (rowCount < FEWEST_EXAMPLES || !model.encode(columns).some(Boolean)) {
    throw invalidData(
      `a controller needs ${FEWEST_EXAMPLES} example rows or more, with columns that are modelled; give more`,
    );
  }
  return new Controller(model, await fromExamples(setting, columns, rowCount));
}
