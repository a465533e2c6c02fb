/** Made-up tables, and models small enough to fit in a second. */
import { Random } from "../src/base/random.js";
import { Run } from "../src/base/run.js";
import { applySchema } from "../src/pii/profile.js";
import { fitTable } from "../src/synthesizer/fit.js";
import { PRESETS, type Preset } from "../src/synthesizer/presets.js";
import type { TableModel } from "../src/synthesizer/table-model.js";
import { buildCells, type Cell, cellAt } from "../src/table/column.js";
import { Table } from "../src/table/table.js";
import { times } from "./statistics.js";

/** A table as a text file would give it. */
export function textTable(columns: Record<string, readonly (string | null)[]>): Table {
  return new Table(
    Object.entries(columns).map(([name, cells]) => ({
      name,
      storage: "text",
      ...buildCells(cells.length, (row) => cells[row]),
    })),
  );
}

export function cellsOf(table: Table, name: string): Cell[] {
  const column = table.columns[table.columnNames.indexOf(name)];
  return times(table.rowCount, (row) => cellAt(column, row));
}

export const numbersOf = (table: Table, name: string): number[] => cellsOf(table, name).map(Number);

/** For rows whose cells need no quotes. */
export function toCsv(rows: readonly object[]): string {
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(",")}\n`).join("");
}

/**
 * One in five has churned, and those are younger. `spend` follows `age`, `plan` follows `zip`, and `score` and
 * `rated` are missing together.
 */
export function customers(count: number): Record<string, string>[] {
  const random = new Random("customers");
  return times(count, (row) => {
    const churned = row % 5 === 0;
    const age = Math.round((churned ? 28 : 52) + 5 * random.normal());
    const zip = ["02139", "00501", "10001"][random.below(3)];
    const unrated = random.uniform() < 0.25;
    return {
      age: String(age),
      spend: (3 * age + 8 * random.normal()).toFixed(2),
      zip,
      plan: zip === "02139" ? "plus" : "basic",
      debt: random.uniform() < 0.6 ? "0" : String(1000 * (5 + random.below(60))),
      score: unrated ? "n/a" : (5 + random.normal()).toFixed(1),
      rated: unrated ? "" : String(random.uniform() < 0.5),
      churned: churned ? "yes" : "no",
    };
  });
}

/** The default recipe with a narrow network and small batches. */
export function smallPreset(width = 48): Preset {
  const { architecture, training } = PRESETS.default;
  if (architecture.kind !== "gated") throw new Error("the default preset has another architecture");
  return {
    ...PRESETS.default,
    regularised: undefined,
    architecture: { ...architecture, width, depth: 2 },
    training: { ...training, batchSize: 128 },
  };
}

export async function fitSmall(table: Table, steps: number, preset = smallPreset()): Promise<TableModel> {
  return (
    await fitTable(
      applySchema(table),
      { name: "data", preset, steps, key: [1], findRules: false },
      new Run({ threads: 1 }),
    )
  ).model;
}
