import type { DeviceOptions } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { freshSeed } from "../base/random.js";
import { Run, type RunOptions } from "../base/run.js";
import { Rulebook } from "../constraints/rulebook.js";
import { fromExamples, fromTest, type RowTest } from "../synthesizer/conditions/custom.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Custom } from "../synthesizer/where.js";
import type { Data } from "./data.js";
import { devices } from "./device.js";
import { readPartial } from "./given.js";
import { checkOptions, ENGINE_RULES, JOB_RULES, type Rule } from "./options.js";

export type { RowTest };

export interface ControllerOptions extends RunOptions, DeviceOptions {
  /** The same seed gives the same controller. */
  seed?: number;
}

/** A trained condition, for the `controllers` option of the model that made it. */
export class Controller {
  /** @internal */
  readonly model: TableModel;
  /** @internal */
  readonly custom: Custom;

  /** @internal */
  constructor(model: TableModel, custom: Custom) {
    this.model = model;
    this.custom = custom;
  }
}

export const CONTROLLERS: Rule = [
  "a list of what model.controller() gives",
  (value) => Array.isArray(value) && value.every((each) => each instanceof Controller),
];

export function refuseUnknownCategories(model: TableModel, controllers: readonly Controller[] = []): void {
  if (controllers.every((controller) => controller.model === model)) return;
  throw new RelddpmError("invalid_option", "a controller steers only the model that made it; make one with this model");
}

const FEWEST_EXAMPLES = 5;

export async function trainController(
  model: TableModel,
  condition: RowTest | Data,
  options: ControllerOptions,
): Promise<Controller> {
  checkOptions(options, { ...ENGINE_RULES, seed: JOB_RULES.seed });
  const run = new Run(options);
  run.device = await devices.choose(options.device, run);
  const setting = { model, rulebook: await Rulebook.of(model), key: [options.seed ?? freshSeed(), "custom"], run };
  if (typeof condition === "function") return new Controller(model, await fromTest(setting, condition));
  const { columns, rowCount } = await readPartial(model, condition, "the examples", run);
  if (rowCount < FEWEST_EXAMPLES || !model.encode(columns).some(Boolean)) {
    throw new RelddpmError(
      "invalid_data",
      `a controller needs ${FEWEST_EXAMPLES} example rows or more, with columns that are modelled; give more`,
    );
  }
  return new Controller(model, await fromExamples(setting, columns, rowCount));
}
