/** Models that sample many rows in little time, and outputs to compare. */
import { readFileSync } from "node:fs";
import { Model } from "../../src/api/model.js";
import { Random } from "../../src/base/random.js";
import { type Database, fit } from "../../src/index.js";
import type { StoredDatabase } from "../../src/io/model-file.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { mapNamed } from "../../src/tensor/graph.js";
import { BRIEFLY, SHOP_SCHEMA, shop } from "../databases/support.js";
import { times } from "../statistics.js";
import { fitSmall, smallPreset, textTable } from "../tables.js";

function hastened({ spec, weights }: TableModel): TableModel {
  return new TableModel({ ...spec, architecture: { ...spec.architecture, samplerSteps: 4 } }, weights);
}

function mapModels<Kind extends Model | Model<Database>>(model: Kind, change: (table: TableModel) => TableModel): Kind {
  if (!model.database) return new Model(model.tables.map(change)) as Kind;
  const tables = model.database.tables.map((table) => ({ ...table, model: table.model && change(table.model) }));
  const database: StoredDatabase = { ...model.database, tables };
  return new Model(
    tables.flatMap((table) => table.model ?? []),
    database,
  ) as Kind;
}

export async function membersModel(): Promise<Model> {
  const random = new Random("members");
  const table = textTable({
    member_id: times(300, (row) => `M-${100_000 + 7 * row}`),
    email: times(300, (row) => `person.${row}@mail.test`),
    age: times(300, () => String(18 + random.below(60))),
    visits: times(300, () => String(random.below(50))),
    plan: times(300, () => ["basic", "plus", "team"][random.below(3)]),
  });
  return new Model([hastened(await fitSmall(table, 10, smallPreset(16)))]);
}

export async function shopModel(): Promise<Model<Database>> {
  return mapModels(await fit(shop(60), { ...BRIEFLY, schema: SHOP_SCHEMA }), hastened);
}

/** The same model as another machine computes it, with its rounding errors much exaggerated. */
export function elsewhere<Kind extends Model | Model<Database>>(model: Kind, machine: number): Kind {
  const random = new Random("machine", machine);
  const blur = (values: Float32Array): Float32Array => values.map((value) => value + 0.02 * random.normal());
  return mapModels(model, ({ spec, weights }) => new TableModel(spec, mapNamed(weights, blur)));
}

/** CSV files under the header of the first. */
export function joined(paths: readonly string[]): string {
  const texts = paths.map((path) => readFileSync(path, "utf8"));
  return texts.map((text, i) => (i === 0 ? text : text.slice(text.indexOf("\n") + 1))).join("");
}
