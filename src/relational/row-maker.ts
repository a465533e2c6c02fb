import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { blockOf, type Constraint, type Violation } from "../constraints/constraint.js";
import { readRules, ruleConstraints } from "../constraints/kinds/rule.js";
import { Unique } from "../constraints/kinds/unique.js";
import { type Fitted, fitTable } from "../synthesizer/fit.js";
import { generate } from "../synthesizer/generate.js";
import type { Preset } from "../synthesizer/presets.js";
import { enforceWithModel } from "../synthesizer/redraw.js";
import { collect } from "../table/stream.js";
import type { Table } from "../table/table.js";
import { withSchemas } from "../table/typed.js";
import { withoutKeys } from "./attributes.js";
import { type Context, followGuide, type Guided, trainGuide } from "./guide.js";
import type { Relation } from "./relation.js";
import type { SortedRules } from "./synthesis/rules.js";

export interface MakerSettings {
  readonly preset: Preset;
  readonly guidance: number;
  readonly steps?: number;
  /** The cap on each denoiser's training. */
  readonly seconds?: number;
  /** Each table's declared rules. */
  readonly rules: ReadonlyMap<Relation, SortedRules>;
  readonly findRules?: boolean;
  readonly key: RandomKey;
}

/** New rows without their keys. */
export interface Made {
  readonly rows: Table;
  /** Enforces the table's constraints once the keys are put in. The `fixed` columns stay as they are, and so do keys. */
  enforce(keyed: Table, fixed?: readonly number[]): Promise<{ rows: Table; unmet: Violation[] }>;
}

export function uniqueKeysIn(relation: Relation): Promise<Unique[]> {
  const { name, real, unique } = relation;
  const keys = [...real.columns.keys()].filter((position) => relation.isKey(position));
  return Promise.all(unique.map((key) => Unique.of(name, key, real.columns, keys)));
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
    const declared = this.settings.rules.get(relation) ?? [];
    const rules = declared.filter(({ positions }) => !positions.some((at) => keys.includes(at))).map(({ sql }) => sql);
    const key = [...this.settings.key, name];
    const settings = { ...this.settings, name, keys, rules, key, phase: `learning ${name}` };
    const fitted = this.fitted.get(relation) ?? (await fitTable(withoutKeys(relation, real), settings, this.run));
    this.fitted.set(relation, fitted);
    return fitted;
  }

  /** A table's declared rules, and those that its model has found. */
  async rulesOf(relation: Relation): Promise<Constraint[]> {
    const { name, real } = relation;
    const found = (this.fitted.get(relation)?.model.spec.rules ?? []).filter((rule) => rule.found);
    const rules = [...(this.settings.rules.get(relation) ?? []), ...(await readRules(found, real.columns, name))];
    return ruleConstraints(name, rules, real.columns);
  }

  async make(relation: Relation, count: number, describe: () => Context): Promise<Made> {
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
    const plan = { key, caseOf: (row: number) => table.rowCount + row, ...guided };
    const request = { ...plan, count, beside: table.columns, phase: `generating ${name}` };
    const enforce: Made["enforce"] = async (keyed, fixed) => {
      const unique = await uniqueKeysIn(relation);
      for (const each of unique) await each.remember(blockOf(name, table));
      const constraints = [...unique, ...(await this.rulesOf(relation))];
      const block = blockOf(
        name,
        withSchemas(
          keyed,
          table.columns.map(({ schema }) => schema),
        ),
      );
      const task = { table: name, constraints, block, fixed, isFirstPass: true };
      return enforceWithModel(model, { ...plan, key: [...key, "enforce"] }, task, this.run);
    };
    return { rows: await collect(generate(model, request, this.run)), enforce };
  }
}
