import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { type Conditions, trainMatchController } from "../control/match.js";
import { type Fitted, fitTable } from "../model/fit.js";
import { generate, type Steering } from "../model/generate.js";
import type { Preset } from "../model/presets.js";
import { collect } from "../table/stream.js";
import type { Table } from "../table/table.js";
import { withoutKeys } from "./attributes.js";
import type { Relation } from "./relation.js";

export interface MakerSettings {
  readonly preset: Preset;
  readonly guidance: number;
  readonly steps?: number;
  /** The cap on each denoiser's training. */
  readonly seconds?: number;
  readonly key: RandomKey;
}

/** Generates all but the keys of new rows. Each table's real rows are learned once, when they are first needed. */
export class RowMaker {
  readonly fitted = new Map<Relation, Fitted>();

  constructor(
    private readonly settings: MakerSettings,
    private readonly run: Run,
  ) {}

  async #fit(relation: Relation): Promise<Fitted> {
    const { name, real } = relation;
    const settings = { ...this.settings, name, key: [...this.settings.key, name], phase: `learning ${name}` };
    const fitted = this.fitted.get(relation) ?? (await fitTable(withoutKeys(relation, real), settings, this.run));
    this.fitted.set(relation, fitted);
    return fitted;
  }

  /** `describe` gives the conditions of the table's rows so far, followed by those of the `count` new ones. */
  async make(relation: Relation, count: number, describe: () => Conditions): Promise<Table> {
    const { preset, guidance } = this.settings;
    const { name, real, table } = relation;
    const { model } = await this.#fit(relation);
    const key = [...this.settings.key, name, table.rowCount];
    const steering: Steering[] = [];
    if (guidance > 0 && !model.isConstant) {
      const conditions = describe();
      const { controller } = await trainMatchController(
        model.diffusion,
        { data: { count: real.rowCount, parts: model.encode(real.columns) }, conditions },
        preset.matchController,
        { steps: preset.controllerSteps(model.spec.steps), stopEarly: true },
        { key: [...key, "controller"], phase: `training the controller of ${name}`, run: this.run },
      );
      steering.push({ controller, weight: guidance, describe: conditions.describe });
    }
    const caseOf = (row: number): number => table.rowCount + row;
    return collect(
      generate(model, { count, key, caseOf, steering, beside: table.columns, phase: `generating ${name}` }, this.run),
    );
  }
}
