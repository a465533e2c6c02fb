import type { Run } from "../base/run.js";
import { blockOf, type Constraint, type Violation } from "../constraints/constraint.js";
import { type Rule, readRules, ruleConstraints } from "../constraints/kinds/rule.js";
import { Unique } from "../constraints/kinds/unique.js";
import { withValueConstraints } from "../constraints/kinds/value.js";
import { type Fitted, fitTable, type TrainingChoices } from "../synthesizer/fit.js";
import { fixedValuesOf } from "../synthesizer/fixed-values.js";
import { generate } from "../synthesizer/generate.js";
import { enforceWithModel } from "../synthesizer/redraw.js";
import { collect } from "../table/stream.js";
import type { Table } from "../table/table.js";
import { withSchemas } from "../table/typed.js";
import { ignoring } from "./features.js";
import { asInput, type Context, followGuide, type Guided, trainGuide } from "./guide.js";
import type { Relation } from "./relation.js";

/** `steps` and `seconds` are for each table's denoiser, and `rules` are each table's declared ones. */
export interface MakerSettings extends TrainingChoices {
  readonly guidance: number;
  readonly rules: ReadonlyMap<Relation, readonly Rule[]>;
  /** The facts that a table's schema switches off. */
  ignoredIn?(table: string): readonly string[] | undefined;
}

/** A level is forbidden under a kind of parent if no real row has it there, and chance would have given so many. */
const LEAST_EXPECTED = 5;

const keyColumnsOf = ({ real, isKey }: Relation): number[] => [...real.columns.keys()].filter(isKey);

/** The related rows that new rows are generated for: their parents, or the children that refer to them. */
interface Relatives {
  readonly kind: "parents" | "children";
  describe(): Context;
}

/** Generates all but the keys of new rows. A table's real rows are learned when they are first needed. */
export class RowMaker {
  /** Each table's latest model. */
  readonly fitted = new Map<Relation, Fitted>();
  /** By table and kind of context: a table that lacks both parents and children has a denoiser for each. */
  readonly #byInput = new Map<string, Fitted>();

  constructor(
    private readonly settings: MakerSettings,
    private readonly run: Run,
  ) {}

  async #fit(relation: Relation, kind: Relatives["kind"], context?: Context): Promise<Fitted> {
    const { name, real } = relation;
    const keys = keyColumnsOf(relation);
    const declared = this.settings.rules.get(relation) ?? [];
    const rules = declared.filter(({ positions }) => !positions.some((at) => keys.includes(at))).map(({ sql }) => sql);
    const input = context ? asInput(context, this.settings.preset) : {};
    // Checkpoints go by key, so each denoiser of a table has its own.
    const key = [...this.settings.key, name, ...(input.context ? [kind] : [])];
    const id = JSON.stringify(key);
    const ignoreFacts = this.settings.ignoredIn?.(name);
    const settings = { ...this.settings, ...input, name, keys, rules, ignoreFacts, key, phase: `learning ${name}` };
    const fitted = this.#byInput.get(id) ?? (await fitTable(ignoring(real, relation.isKey), settings, this.run));
    this.#byInput.set(id, fitted);
    this.fitted.set(relation, fitted);
    return fitted;
  }

  /** A table's unique keys, its declared rules, and the rules that its model has found. */
  async constraintsOf(relation: Relation): Promise<Constraint[]> {
    const { name, real, unique } = relation;
    const keys = await Promise.all(unique.map((key) => Unique.of(name, key, real.columns, keyColumnsOf(relation))));
    const model = this.fitted.get(relation)?.model;
    const found = (model?.spec.rules ?? []).filter((rule) => rule.found);
    const rules = [...(this.settings.rules.get(relation) ?? []), ...(await readRules(found, real.columns, name))];
    const others = [...keys, ...ruleConstraints(name, rules, real.columns)];
    return withValueConstraints(others, name, real.columns, fixedValuesOf(real.columns, model));
  }

  /** Samples rows in a context, has `addKeys` put their keys in, and enforces constraints on all but `fixed` columns. */
  async make(
    relation: Relation,
    count: number,
    { kind, describe }: Relatives,
    addKeys: (rows: Table) => Table | Promise<Table>,
    fixed?: readonly number[],
  ): Promise<{ rows: Table; unmet: Violation[] }> {
    const { preset, guidance } = this.settings;
    const { name, real, table } = relation;
    const context = guidance > 0 ? describe() : undefined;
    const { model } = await this.#fit(relation, kind, context);
    const key = [...this.settings.key, name, table.rowCount];
    let guided: Guided = {};
    if (context && !model.isConstant) {
      const guide = await trainGuide(model, real, context, { preset, key, leastExpected: LEAST_EXPECTED }, this.run);
      guided = followGuide(model, guide, context, guidance);
    }
    const plan = { key, caseOf: (row: number) => table.rowCount + row, ...guided };
    const request = { ...plan, count, beside: table.columns, phase: `generating ${name}` };
    const keyed = await addKeys(await collect(generate(model, request, this.run)));

    const constraints = await this.constraintsOf(relation);
    for (const constraint of constraints) await constraint.remember?.(blockOf(name, table));
    const schemas = table.columns.map(({ schema }) => schema);
    const block = blockOf(name, withSchemas(keyed, schemas));
    const task = { table: name, constraints, block, fixed, isFirstPass: true };
    return enforceWithModel(model, { ...plan, key: [...key, "enforce"] }, task, this.run);
  }
}
