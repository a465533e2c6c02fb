/**
 * The private stage, which alone sees the real rows: domains, then marginals, then rows drawn from their fit. All that it
 * learns of them passes through one accountant.
 */

import type { z } from "zod";
import { invalidOption } from "../base/error.js";
import { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { type Declaration, formatSchema } from "../schema/schema.js";
import { findColumn, Table } from "../table/table.js";
import { Accountant } from "./accountant.js";
import { publicDialect } from "./domains/canonical.js";
import { declareDrawn, measureDomains } from "./domains/measure.js";
import { fitMarginals } from "./marginals.js";
import type { Noise } from "./noise.js";
import { type Privatized, privatizedShape } from "./privatized.js";

export interface RealData {
  readonly tables: ReadonlyMap<string, Table>;
  readonly declarations: ReadonlyMap<string, Declaration>;
  /** Whether it is one table on its own, and no database. */
  readonly isSingle: boolean;
}

export interface PrivateSettings {
  readonly epsilon: number;
  readonly delta?: number;
  readonly maxRowsPerEntity?: number;
  /** The tables that are public. */
  readonly keep?: string | readonly string[] | false;
  /** The column whose marginals matter most. */
  readonly label?: string;
  /** The most rows to draw for training. */
  readonly trainRows?: number;
  /** Fixes the drawing of rows, and none of the noise. */
  readonly seed: number;
  /** For tests and audits. No option reaches it. */
  readonly noise?: Noise;
}

/** A table of drawn rows, which stands for about `rowCount` real ones. */
interface Drawn {
  readonly name: string;
  readonly table: Table;
  readonly rowCount: number;
  readonly declaration: Declaration;
}

const USUAL_DELTA = 1e-6;
/** The share of ρ for the first count of the rows. */
const COUNT_SHARE = 0.01;
/** A small table still gets enough rows to train on. */
const DRAWN_ROWS = [5000, 100_000] as const;

/** Opens the budget with a noisy count of the rows, which also lowers the default δ for a large table. */
function openBudget(exactRows: number, { epsilon, delta, noise }: PrivateSettings) {
  const first = new Accountant(epsilon, delta ?? USUAL_DELTA, noise);
  const rho = COUNT_SHARE * first.rho;
  const { counts, deviation } = first.meter().count("row count", [exactRows], rho);
  const rows = Math.max(counts[0], deviation, 1);
  const lower = Number(`1e-${Math.ceil(Math.log10(Math.max(1, counts[0] + 5 * deviation)))}`);
  if (delta !== undefined || lower >= USUAL_DELTA || counts[0] < 10 * deviation) return { accountant: first, rows };
  const accountant = new Accountant(epsilon, lower, noise);
  // The new accountant pays for the count that is already made.
  accountant.meter().count("row count", [], rho);
  return { accountant, rows };
}

async function drawSingleRows(
  name: string,
  real: Table,
  declaration: Declaration,
  settings: PrivateSettings,
  run: Run,
) {
  const label = settings.label === undefined ? undefined : findColumn(real.columnNames, settings.label, "--label");
  const { accountant, rows } = openBudget(real.rowCount, settings);
  const meter = accountant.meter();
  const budget = { meter, rho: accountant.rhoLeft, delta: accountant.deltaLeft, rows };
  const domains = await measureDomains(real, declaration, budget, run);
  const coded = {
    sizes: domains.map(({ size }) => size),
    codes: domains.map((domain, position) => domain.encode(real.columns[position])),
  };
  const field = await fitMarginals(coded, { meter, rho: accountant.rhoLeft, label, run });

  const rowCount = Math.round(field.rows);
  const count = Math.min(settings.trainRows ?? DRAWN_ROWS[1], Math.max(rowCount, DRAWN_ROWS[0]));
  const random = new Random(settings.seed, "private rows");
  const columns = field.draw(count, random).map((codes, position) => domains[position].decode(codes, random));
  const table = new Table(columns, publicDialect(real.dialect), count);
  const drawn: Drawn = {
    name,
    table,
    rowCount,
    declaration: { ...declareDrawn(columns, declaration), history: false },
  };
  return { accountant, drawn: [drawn], unit: "one row", maxRowsPerEntity: 1 };
}

function publicOf({ tables, declarations }: RealData): string[] {
  const declared = [...declarations.values()].flatMap(({ columns }) => [...(columns ?? [])]);
  const listed = (field: "range" | "values"): string[] => {
    const names = declared.filter(([, column]) => column[field]).map(([name]) => quote(name, 40));
    const more = names.length > 12 ? ` and ${names.length - 12} more` : "";
    return names.length > 0 ? [`the "${field}" of ${names.slice(0, 12).join(", ")}${more}`] : [];
  };
  const isTyped = [...tables.values()].some(({ columns }) => columns.some(({ origin }) => origin?.sqlType));
  return [
    "the names of tables and columns",
    "the file's dialect (separator, encoding, header and footer)",
    ...(isTyped ? ["the types that the source stores"] : []),
    "the options, and what a schema or SQL catalogue declares",
    ...listed("range"),
    ...listed("values"),
  ];
}

export async function privatize(real: RealData, settings: PrivateSettings, run: Run): Promise<Privatized> {
  const [[name, table]] = real.tables;
  const declaration = real.declarations.get(name) ?? {};
  if (!real.isSingle || declaration.history)
    throw invalidOption("--epsilon covers one table with one row for each person; choose such a table with --table");
  const { accountant, drawn, ...unit } = await drawSingleRows(name, table, declaration, settings, run);
  const { epsilon, delta, rho, ledger } = accountant;
  return privatizedShape.parse({
    statement: { epsilon, delta, rho, ...unit, neighbours: "add or remove one unit", public: publicOf(real), ledger },
    tables: drawn.map(({ name, rowCount, table: { columns, dialect } }) => ({
      ...{ name, rowCount, dialect },
      columns: columns.map(({ name, storage, origin, cells, codes }) => ({
        name,
        storage,
        origin,
        cells: [...cells],
        codes: [...codes],
      })),
    })),
    schema: formatSchema(new Map(drawn.map(({ name, declaration }) => [name, declaration]))),
  } satisfies z.input<typeof privatizedShape>);
}
