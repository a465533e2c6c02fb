import { z } from "zod";
import type { Codec, Encoded, Values } from "../codec/codec.js";
import { buildCodecs, tableCodecsShape } from "../codec/codecs.js";
import { drawConditions } from "../codec/conditions.js";
import { jsonHinter, withFields } from "../codec/json/codec.js";
import { JsonLayout } from "../codec/json/layout.js";
import { jsonShape } from "../codec/json/spec.js";
import { forbiddenPairsShape } from "../constraints/forbidden-combinations.js";
import { type Rule, ruleShape } from "../constraints/kinds/rule.js";
import { uniqueShape } from "../constraints/kinds/unique.js";
import { equalityCells } from "../constraints/rules/equalities.js";
import { gapCells, gapShape } from "../constraints/rules/gaps.js";
import { RuleSet } from "../constraints/rules/rule-set.js";
import { architectureShape, buildDiffusion } from "../diffusion/architectures.js";
import { rankMapsShape } from "../diffusion/calibration.js";
import { scalingShape } from "../diffusion/context.js";
import type { Diffusion } from "../diffusion/diffusion.js";
import { studentShape } from "../diffusion/student.js";
import { concealCells, fakeSpecShape, hinterOf, keptBy } from "../pii/placeholders.js";
import { type Cell, type Cells, repeatCell, STORAGES } from "../table/column.js";
import { columnSchemaShape } from "../table/column-schema.js";
import { dialectShape } from "../table/dialect.js";
import { originShape } from "../table/origin.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import type { Arrays } from "../tensor/program.js";
import { discriminatorShape } from "./discriminator.js";
import { PRESET_NAMES } from "./presets.js";

const columnShape = z.strictObject({
  name: z.string(),
  storage: z.enum(STORAGES),
  origin: originShape.optional(),
  schema: columnSchemaShape,
});

/** What a model stores of a column: all but its cells. */
export function columnSpecOf({ name, storage, origin, schema }: TypedColumn): z.infer<typeof columnShape> {
  return { name, storage, ...(origin && { origin }), schema };
}

/** All of a fitted table but its weights, as plain data. */
export const tableSpecShape = z.strictObject({
  name: z.string(),
  /** The number of training rows. */
  rowCount: z.int().min(1),
  dialect: dialectShape.optional(),
  columns: z.array(columnShape).min(1),
  codecs: tableCodecsShape,
  /** The columns that get fake values. */
  standIns: z.array(fakeSpecShape),
  /** Those of them whose JSON is modelled field by field. */
  json: z.array(jsonShape).optional(),
  rules: z.array(ruleShape).optional(),
  gaps: z.array(gapShape).optional(),
  /** For a table on its own: its unique keys. A database stores them with its other keys. */
  unique: z.array(uniqueShape).optional(),
  /** The forbidden pairs of levels. */
  apart: forbiddenPairsShape.optional(),
  architecture: architectureShape,
  /** Present if the denoiser takes a context. */
  context: scalingShape.optional(),
  rankMaps: rankMapsShape.optional(),
  /** Present if the denoiser was distilled into a short sampler. */
  student: studentShape.optional(),
  sieve: discriminatorShape.optional(),
  preset: z.enum(PRESET_NAMES),
  steps: z.int().min(0),
});
export type TableSpec = z.infer<typeof tableSpecShape>;

/** A fitted table: codecs, an architecture laid out for their parts, and the denoiser's weights. */
export class TableModel {
  /** Those of the columns, then those of the gaps, whose positions follow the columns'. */
  readonly codecs: readonly Codec[];
  /** By the position of their column. */
  readonly json: ReadonlyMap<number, JsonLayout>;
  readonly diffusion: Diffusion;
  #ruleSet: Promise<RuleSet> | undefined;

  constructor(
    readonly spec: TableSpec,
    readonly weights: Arrays,
  ) {
    this.json = new Map(spec.json?.map((own) => [own.column, new JsonLayout(own)]));
    const plain = buildCodecs([...spec.codecs, ...(spec.gaps ?? []).map(({ codec }) => codec)]);
    this.codecs = plain.map((codec) => {
      const layout = this.json.get(codec.columns[0]);
      return layout ? withFields(codec, layout) : codec;
    });
    const parts = this.codecs.map((codec) => codec.parts);
    this.diffusion = buildDiffusion(spec.architecture, parts, spec.context);
  }

  /** The model's rules, which are parsed once. */
  get ruleSet(): Promise<RuleSet> {
    this.#ruleSet ??= RuleSet.of(this);
    return this.#ruleSet;
  }

  /** Whether every column is constant or unmodelled, so that there is nothing to learn and no weights. */
  get isConstant(): boolean {
    return this.diffusion.layout.width === 0;
  }

  /** Whether a column gets fake values. The model then learns only its nulls and its frequent values. */
  isFaked(position: number): boolean {
    return this.spec.standIns.some(({ column }) => column === position);
  }

  /** The codec that draws a column, unless it is not modelled. */
  codecOf(position: number): Codec | undefined {
    return this.codecs.find(({ columns }) => columns.includes(position));
  }

  /** A column's levels, or a fine list of its quantities. One that is not modelled has none. */
  cellsOf(position: number): readonly Cell[] {
    const codec = this.codecOf(position);
    return codec ? listValues(codec).columns[codec.columns.indexOf(position)].cells : [];
  }

  /** Whether a column is modelled, and was not null in every real row. */
  hasValues(position: number): boolean {
    const isNull = nullTest(this.spec.columns[position].schema);
    return this.codecOf(position)?.scale?.range !== undefined || !this.cellsOf(position).every(isNull);
  }

  /** The parts that a column is drawn from. */
  partsOf(position: number): number[] {
    return this.codecs.flatMap((codec, i) => (codec.columns.includes(position) ? this.diffusion.layout.units[i] : []));
  }

  /** Takes columns by their position in the model. The parts of a column that is not given are undefined, unless another is relative to it. */
  encode(columns: readonly Cells[]): Encoded[];
  encode(columns: readonly (Cells | undefined)[]): (Encoded | undefined)[];
  encode(columns: readonly (Cells | undefined)[]): (Encoded | undefined)[] {
    const concealed = drawConditions(this.codecs, columns).columns;
    for (const fakeColumn of this.spec.standIns) {
      const given = concealed[fakeColumn.column];
      const hinter = this.json.has(fakeColumn.column) ? jsonHinter(hinterOf(fakeColumn)) : hinterOf(fakeColumn);
      concealed[fakeColumn.column] =
        given && concealCells(given, this.spec.columns[fakeColumn.column].schema, keptBy(fakeColumn), hinter);
    }
    for (const gap of this.spec.gaps ?? []) {
      const cellsOf = gap.within === undefined ? gapCells : equalityCells;
      concealed[gap.codec.column] = columns[gap.base] && columns[gap.derived] && cellsOf(this.codecs, gap, columns);
    }
    return this.codecs.flatMap((codec): (Encoded | undefined)[] => {
      const own = codec.columns.map((position) => concealed[position]);
      if (!own.every((column) => column !== undefined)) return codec.parts.map(() => undefined);
      return codec.encode(
        own,
        codec.conditions?.map((position) => concealed[position] as Cells),
      );
    });
  }

  /**
   * Takes each part's rank or code in each row, and gives the cells of the columns and then of the gaps. `withGiven`
   * puts the exact cells that rows must have into a column.
   */
  decode(
    draws: readonly Float32Array[],
    rowCount: number,
    withGiven = (column: Cells, _position: number): Cells => column,
  ): Cells[] {
    const cells = [...this.spec.columns, ...(this.spec.gaps ?? [])].map(() => repeatCell(null, rowCount));
    for (const [i, codec] of this.codecs.entries()) {
      const own = this.diffusion.layout.units[i].map((part) => draws[part]);
      // A category's decoded level is exact, and a quantity is only close to the given one.
      const conditions = codec.conditions?.map((at) =>
        this.codecOf(at)?.scale ? withGiven(cells[at], at) : cells[at],
      );
      for (const [j, decoded] of codec.decode(own, rowCount, conditions).entries()) cells[codec.columns[j]] = decoded;
    }
    return cells.map(withGiven);
  }

  /** The same model, with more rules. */
  withRules(rules: readonly string[]): TableModel {
    if (rules.length === 0) return this;
    const kept = (this.spec.rules ?? []).filter(({ sql }) => !rules.includes(sql));
    return new TableModel({ ...this.spec, rules: [...rules.map((sql) => ({ sql })), ...kept] }, this.weights);
  }

  /** The same model without some of its rules, and without the gaps that would keep their orderings all the same. */
  withoutRules(dropped: readonly Pick<Rule, "sql" | "positions">[]): TableModel {
    if (dropped.length === 0) return this;
    const rules = this.spec.rules?.filter(({ sql }) => !dropped.some((rule) => rule.sql === sql));
    const gaps = this.spec.gaps?.map((gap) =>
      dropped.some(({ positions }) => positions.includes(gap.base) && positions.includes(gap.derived))
        ? { ...gap, unused: true as const }
        : gap,
    );
    return new TableModel({ ...this.spec, rules, ...(gaps && { gaps }) }, this.weights);
  }
}

const LISTS_CACHED = 3;

const valueLists = new WeakMap<Codec, Map<string, Values>>();

/** A codec's values, from a small cache: listing them is slow, and one request asks for a list several times. */
export function listValues(codec: Codec, cuts: readonly number[] = []): Values {
  const kept = valueLists.get(codec) ?? new Map<string, Values>();
  const values = kept.get(String(cuts)) ?? codec.values(cuts);
  kept.delete(String(cuts));
  valueLists.set(codec, new Map([...kept, [String(cuts), values] as const].slice(-LISTS_CACHED)));
  return values;
}
