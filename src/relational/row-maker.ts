import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { type Fitted, fitTable } from "../synthesizer/fit.js";
import { generate } from "../synthesizer/generate.js";
import type { Preset } from "../synthesizer/presets.js";
import { collect } from "../table/stream.js";
import type { Table } from "../table/table.js";
import { withoutKeys } from "./attributes.js";
import { type Context, followGuide, type Guided, trainGuide } from "./guide.js";
import type { Relation } from "./relation.js";

export interface MakerSettings {
  readonly preset: Preset;
  readonly guidance: number;
  readonly steps?: number;
  /** The cap on each denoiser's training. */
  readonly seconds?: number;
  /** The declared rules that name no key of their table. */
  readonly rules?: ReadonlyMap<Relation, readonly string[]>;
  readonly findRules?: boolean;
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
    const keys = [...real.columns.keys()].filter((position) => relation.isKey(position));
    const [rules, key] = [this.settings.rules?.get(relation), [...this.settings.key, name]];
    const settings = { ...this.settings, name, keys, rules, key, phase: `learning ${name}` };
    const fitted = this.fitted.get(relation) ?? (await fitTable(withoutKeys(relation, real), settings, this.run));
    this.fitted.set(relation, fitted);
    return fitted;
  }

  async make(relation: Relation, count: number, describe: () => Context): Promise<Table> {
    const { preset, guidance } = this.settings;
    const { name, real, table } = relation;
    const { model } = await this.#fit(relation);
    const key = [...this.settings.key, name, table.rowCount];
    let guided: Guided = {};
    if (guidance > 0 && !model.isConstant) {
      const context = describe();
      const guide = await trainGuide(model, real, context, { preset, name, key }, this.run);
      guided = followGuide(model, guide, context, guidance);
    }
    const caseOf = (row: number): number => table.rowCount + row;
    return collect(
      generate(model, { count, key, caseOf, ...guided, beside: table.columns, phase: `generating ${name}` }, this.run),
    );
  }
}
