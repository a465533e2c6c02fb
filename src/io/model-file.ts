/** The model file (docs/formats.md): a JSON header and raw weights, with no executable content. */

import { z } from "zod";
import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { quote, quotePath } from "../base/text.js";
import { isRankedNumber } from "../constraints/rules/equalities.js";
import type { Gap } from "../constraints/rules/gaps.js";
import { matchShapes } from "../diffusion/match-controller.js";
import { forEachStep } from "../diffusion/student.js";
import { isSoundAgreement } from "../pii/agreement.js";
import { haveSoundRepeats } from "../pii/placeholders.js";
import { type PrivacyStatement, statementShape } from "../privacy/statement.js";
import { fitsSplit, type HistoryModel, splitShape } from "../relational/entities/split.js";
import { guideShape } from "../relational/guide.js";
import { findDatabaseFault } from "../relational/synthesis/faults.js";
import { type DatabaseModel, factShape, type LearnedTable, relationShape } from "../relational/synthesis/spec.js";
import { parseDeclarations } from "../schema/parse.js";
import { type Declaration, formatSchema } from "../schema/schema.js";
import { fitsLayout } from "../synthesizer/discriminator.js";
import { TableModel, type TableSpec, tableSpecShape } from "../synthesizer/table-model.js";
import { type Named, type Shape, sameShape, sizeOf } from "../tensor/graph.js";
import { shapesOf } from "../tensor/layers.js";
import type { Arrays } from "../tensor/program.js";
import { type ContainerFormat, decodeContainer, encodeContainer, hasSignature } from "./container.js";
import { readWholeFile } from "./files.js";
import { type Definition, definitionShape } from "./store.js";

export const MODEL_VERSION = 3;

/** A database's model, with what it takes to write the output as the input was laid out. */
export interface StoredDatabase extends DatabaseModel {
  /** The tables in the input's order. */
  readonly names: readonly string[];
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly definition: Definition;
}

/**
 * `tables` is the one table, or all those of the database that have a model. If the one table holds `histories`, its
 * own model is that of single rows.
 */
export interface ModelContents {
  readonly tables: readonly TableModel[];
  readonly database?: StoredDatabase;
  readonly histories?: HistoryModel;
  /** Present if the model is differentially private. */
  readonly privacy?: PrivacyStatement;
  /** The options of `fit` that keep rare values out, if any was given. */
  readonly fittedWith?: z.infer<typeof fittedWithShape>;
}

const fittedWithShape = z.strictObject({ hideRare: z.int().min(1).optional(), minCount: z.int().min(1).optional() });

const tensorsShape = z.array(z.strictObject({ name: z.string(), shape: z.array(z.int().min(0)) }));
type Tensors = z.infer<typeof tensorsShape>;

const relationsShape = z
  .array(relationShape.extend({ guide: guideShape.extend({ tensors: tensorsShape }).optional() }))
  .min(1);

const databaseShape = z.strictObject({
  names: z.array(z.string()),
  /** The text of a schema file. */
  schema: z.string(),
  definition: definitionShape,
  facts: z.array(factShape),
  relations: relationsShape,
});

/** The models of its two tables follow that of single rows. */
const historiesShape = z.strictObject({ split: splitShape, facts: z.array(factShape), relations: relationsShape });

const headerShape = z
  .strictObject({
    tables: z.array(tableSpecShape.extend({ tensors: tensorsShape })),
    database: databaseShape.optional(),
    histories: historiesShape.optional(),
    privacy: statementShape.optional(),
    fittedWith: fittedWithShape.optional(),
  })
  .refine(
    ({ tables, database, histories }) => (database ? !histories : tables.length === (histories ? 3 : 1)),
    "expected one table, or a database",
  );

const FORMAT: ContainerFormat<z.infer<typeof headerShape>> = {
  signature: "RELDDPM\0",
  version: MODEL_VERSION,
  header: headerShape,
  floats({ tables, database, histories }) {
    const guides = (database ?? histories)?.relations.flatMap(({ guide }) => guide ?? []) ?? [];
    return sum([...tables, ...guides].flatMap(({ tensors }) => tensors.map(({ shape }) => sizeOf(shape))));
  },
};

const listShapes = (shapes: Named<Shape>): Tensors =>
  Object.entries(shapes).map(([name, shape]) => ({ name, shape: [...shape] }));

function tensorsOf(model: TableModel): Tensors {
  const [shapes, { student }] = [shapesOf(model.diffusion.denoiser.parameters), model.spec];
  return model.isConstant ? [] : listShapes({ ...shapes, ...(student && forEachStep(student, shapes)) });
}

function guideTensors({ model, guide }: LearnedTable): Tensors {
  return model && guide?.spec.match ? listShapes(matchShapes(model.diffusion, guide.spec.match)) : [];
}

function areSame(tensors: Tensors, expected: Tensors): boolean {
  return (
    tensors.length === expected.length &&
    tensors.every(({ name, shape }, i) => name === expected[i].name && sameShape(shape, expected[i].shape))
  );
}

function describeRelations({ facts, tables }: DatabaseModel) {
  const relations = tables.map((table) => ({
    ...table.spec,
    guide: table.guide && { ...table.guide.spec, tensors: guideTensors(table) },
  }));
  return { facts, relations };
}

function describeDatabase(database: StoredDatabase): unknown {
  const { names, declarations, definition } = database;
  return { names, schema: formatSchema(declarations), definition, ...describeRelations(database) };
}

export function encodeModel({ tables: own, database, histories, privacy, fittedWith }: ModelContents): Uint8Array {
  const tables = [...own, ...(histories?.tables.flatMap(({ model }) => model ?? []) ?? [])];
  const header = {
    tables: tables.map((model) => ({ ...model.spec, tensors: tensorsOf(model) })),
    database: database && describeDatabase(database),
    histories: histories && { split: histories.split, ...describeRelations(histories) },
    privacy,
    fittedWith,
  };
  const weights = [
    ...tables.flatMap((model) => tensorsOf(model).map(({ name }) => model.weights[name])),
    ...((database ?? histories)?.tables ?? []).flatMap((table) =>
      guideTensors(table).flatMap(({ name }) => table.guide?.weights[name] ?? []),
    ),
  ];
  return encodeContainer(FORMAT, header, weights);
}

/** Checks that the parts of a table's header are consistent. Returns the first problem. */
function findFault(spec: TableSpec, tensors: Tensors): string | undefined {
  const model = new TableModel(spec, {});
  const covered = model.codecs.slice(0, spec.codecs.length).flatMap((codec) => codec.columns);
  const isGap = ({ base, derived, within, codec }: Gap, i: number): boolean =>
    [base, derived].every((at) => covered.includes(at) && (within === undefined || isRankedNumber(model.codecs, at))) &&
    codec.column === spec.columns.length + i;
  if (spec.gaps && !spec.gaps.every(isGap)) return "its gaps do not match its columns";
  const faked = spec.standIns.map(({ column }) => column);
  if (
    new Set(faked).size < faked.length ||
    !haveSoundRepeats(spec.standIns) ||
    faked.some((position) => position >= spec.columns.length) ||
    !isSoundAgreement(
      spec.standIns.filter((fake) => fake.kind === "text"),
      spec.columns,
    )
  ) {
    return "its fake values do not match its columns";
  }
  if (new Set(covered).size < covered.length || covered.some((position) => position >= spec.columns.length)) {
    return "its codecs do not match its columns";
  }
  if (spec.json?.some(({ column }) => !faked.includes(column) || model.codecOf(column)?.columns.length !== 1))
    return "its JSON does not match its columns";
  if (spec.unique?.some(({ columns }) => columns.some((position) => position >= spec.columns.length)))
    return "its unique keys do not match its columns";
  if (spec.sieve && !fitsLayout(spec.sieve, model.diffusion.layout))
    return "its discriminator does not match its columns";
  if (spec.student && (model.isConstant || !model.diffusion.denoiser.estimate))
    return "its short sampler does not match its architecture";
  return areSame(tensors, tensorsOf(model)) ? undefined : "its weights do not match its architecture";
}

type WeightReader = (tensors: Tensors) => Arrays;

// Each of the next three builds a part of a model from its header, or returns as text how that is inconsistent.

function assembleTables(
  relations: z.infer<typeof relationsShape>,
  models: readonly TableModel[],
  readWeights: WeightReader,
): LearnedTable[] | string {
  const tables = relations.map(({ guide, ...spec }): LearnedTable => {
    const model = models.find((each) => each.spec.name === spec.name);
    if (!guide) return { spec, model };
    const { tensors, ...rest } = guide;
    return { spec, model, guide: { spec: rest, weights: readWeights(tensors) } };
  });
  const fault = findDatabaseFault(tables);
  if (fault) return fault;
  if (!tables.every((table, i) => areSame(relations[i].guide?.tensors ?? [], guideTensors(table)))) {
    return "its weights do not match its controllers";
  }
  return tables;
}

function assembleHistories(
  { split, facts, relations }: z.infer<typeof historiesShape>,
  [rows, ...models]: readonly TableModel[],
  readWeights: WeightReader,
): HistoryModel | string {
  const tables = assembleTables(relations, models, readWeights);
  if (typeof tables === "string") return tables;
  const histories = { split, facts, tables };
  return fitsSplit(histories, rows.spec) ? histories : "its histories do not match its columns";
}

function assembleDatabase(
  { names, schema, definition, facts, relations }: z.infer<typeof databaseShape>,
  models: readonly TableModel[],
  readWeights: WeightReader,
): StoredDatabase | string {
  const tables = assembleTables(relations, models, readWeights);
  if (typeof tables === "string") return tables;
  const isListed = names.length === tables.length && tables.every(({ spec }) => names.includes(spec.name));
  if (!isListed || tables.filter(({ model }) => model).length !== models.length)
    return "its tables do not match their list";
  try {
    return { names, declarations: parseDeclarations(JSON.parse(schema)), definition, facts, tables };
  } catch {
    return "its schema is invalid";
  }
}

/** `description` is what messages call the file. */
export function decodeModel(contents: Uint8Array, description: string): ModelContents {
  const refuse = (message: string): RelddpmError => new RelddpmError("invalid_model", `${description} ${message}`);
  const damaged = (cause: string): RelddpmError =>
    refuse(`is damaged: ${cause}; restore it from a copy, or fit it again`);
  const foreign = (): RelddpmError => refuse('is not a relddpm model; make one with "relddpm fit"');
  const { header, next } = decodeContainer(FORMAT, contents, { foreign, newer: refuse, damaged });

  const readWeights = (tensors: Tensors): Arrays =>
    Object.fromEntries(
      tensors.map(({ name, shape }) => {
        const values = next(sizeOf(shape));
        if (!values.every(Number.isFinite)) throw damaged(`the weights ${quote(name)} are not finite`);
        return [name, values];
      }),
    );
  const tables = header.tables.map(({ tensors, ...spec }) => {
    const fault = findFault(spec, tensors);
    if (fault) throw damaged(fault);
    return new TableModel(spec, readWeights(tensors));
  });
  const database = header.database && assembleDatabase(header.database, tables, readWeights);
  if (typeof database === "string") throw damaged(database);
  const histories = header.histories && assembleHistories(header.histories, tables, readWeights);
  if (typeof histories === "string") throw damaged(histories);
  const privacy = header.privacy && { privacy: header.privacy };
  const fittedWith = header.fittedWith && { fittedWith: header.fittedWith };
  return {
    ...(histories ? { tables: tables.slice(0, 1), histories } : { tables, database }),
    ...privacy,
    ...fittedWith,
  };
}

export async function readModel(path: string): Promise<ModelContents> {
  return decodeModel(await readWholeFile(path, "model"), quotePath(path));
}

export function isModelFile(path: string): Promise<boolean> {
  return hasSignature(path, FORMAT.signature);
}
