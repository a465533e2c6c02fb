/**
 * The private stage, which alone sees the real rows: domains, then marginals, then rows drawn from their fit. All that it
 * learns of them passes through one accountant.
 */

import type { z } from "zod";
import { clamp, mean } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { nearestNames, quote, quoteAll } from "../base/text.js";
import { type Declaration, formatSchema } from "../schema/schema.js";
import { findColumn, Table } from "../table/table.js";
import { Accountant } from "./accountant.js";
import { publicDialect } from "./domains/canonical.js";
import { isOrderedDomain } from "./domains/domain.js";
import { declareDrawn, measureDomains } from "./domains/measure.js";
import { fitMarginals } from "./marginals.js";
import { Noise } from "./noise.js";
import { type DrawnPrivateTable, drawTree } from "./people/draw.js";
import { groupByPerson, treeOfEntity } from "./people/entity.js";
import { fitTree, type PeopleSettings } from "./people/fit.js";
import { type PrivateTable, publicTables, tablesBelow, treeOfDatabase } from "./people/tree.js";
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
/** The share of ρ for finding the columns that an entity keeps. */
const CONSTANTS_SHARE = 0.06;
/** A small table still gets enough rows to train on. */
const DRAWN_ROWS = [5000, 100_000] as const;
const AMPLE_ROWS = 30_000;
const FEWEST_PEOPLE = 20;
/** A root table of fewer rows may well be a lookup table. */
const FEW_PEOPLE = 200;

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
    ordered: domains.map(isOrderedDomain),
    codes: domains.map((domain, position) => domain.encode(real.columns[position])),
  };
  const measured = domains.map((domain) => domain.measured);
  const field = await fitMarginals(coded, { meter, rho: accountant.rhoLeft, label, measured, run });

  const rowCount = Math.round(field.rows);
  // With more rows than an output has, the denoiser learns the fit and not the chance of one draw from it.
  const wanted = Math.max(rowCount, clamp(3 * rowCount, DRAWN_ROWS[0], AMPLE_ROWS));
  const count = Math.min(settings.trainRows ?? DRAWN_ROWS[1], wanted);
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

/** The column that `--label` names, as `table.column`, or by a bare name that only one of the tables has. */
function labelIn(root: PrivateTable, label: string | undefined): PeopleSettings["label"] {
  if (label === undefined) return undefined;
  const all = tablesBelow(root).flatMap(({ name, table }) =>
    table.columnNames.map((column) => ({ table: name, column })),
  );
  const fullName = ({ table, column }: (typeof all)[number]): string => `${table}.${column}`;
  const [found, ...others] = all.filter((each) => each.column === label || fullName(each) === label);
  if (!found)
    throw invalidOption(
      `--label names the unknown column ${quote(label)}; ${nearestNames(
        label,
        all.map(({ column }) => column),
      )}`,
    );
  if (others.some(({ table }) => table !== found.table))
    throw invalidOption(`--label names ${quote(label)}, which several tables have; write it as table.column`);
  return found;
}

function fitPeople(
  root: PrivateTable,
  { accountant, rows }: ReturnType<typeof openBudget>,
  { noise = new Noise(), maxRowsPerEntity, label, seed }: PrivateSettings,
  namesTables: boolean,
  run: Run,
) {
  const random = new Random(seed, "private domains");
  const settings = { accountant, noise, people: rows, maxRowsPerEntity, namesTables, random, run };
  return fitTree(root, { ...settings, label: labelIn(root, label) });
}

/** A drawn table's declaration. Its history has the order that was used, if any. */
function declareDrawnPeople(
  columns: DrawnPrivateTable["columns"],
  declaration: Declaration,
  order?: string,
): Declaration {
  const history = declaration.history && { entity: declaration.history.entity, order };
  return { ...declareDrawn(columns, declaration), history };
}

async function drawEntities(name: string, real: Table, declaration: Declaration, settings: PrivateSettings, run: Run) {
  const entity = (declaration.history || undefined)?.entity;
  if (!entity)
    throw invalidOption("with --epsilon, the columns that name each row's person are never inferred; give --entity");
  const grouped = groupByPerson(real, entity, run);
  const budget = openBudget(grouped.firsts.length, settings);
  const { accountant } = budget;
  const { root, join } = treeOfEntity(name, grouped, declaration, accountant.meter(), CONSTANTS_SHARE * accountant.rho);
  const fitted = await fitPeople(root, budget, settings, false, run);

  const random = new Random(settings.seed, "private rows");
  const [{ count }] = fitted.children;
  // A trial of people alone tells how many of them have the rows that training wants.
  await drawTree({ ...fitted, children: [] }, DRAWN_ROWS[0], random, run);
  const perPerson = mean(count.numbersOf(count.drawn, random));
  const rowCount = Math.round(budget.rows * perPerson);
  const wanted = Math.min(settings.trainRows ?? DRAWN_ROWS[1], Math.max(rowCount, DRAWN_ROWS[0]));
  const halves = await drawTree(fitted, Math.max(FEWEST_PEOPLE, Math.round(wanted / perPerson)), random, run);
  const [columns, { order, cap }] = [join(halves), halves[1]];
  const table = new Table(columns, publicDialect(real.dialect));
  const drawn: Drawn = { name, table, rowCount, declaration: declareDrawnPeople(columns, declaration, order) };
  return { accountant, drawn: [drawn], unit: `all rows with one ${quoteAll(entity)}`, maxRowsPerEntity: cap };
}

async function drawDatabase(real: RealData, settings: PrivateSettings, run: Run) {
  const root = treeOfDatabase(real, publicTables(real, settings.keep), run);
  const budget = openBudget(root.table.rowCount, settings);
  if (budget.rows < FEW_PEOPLE) {
    const message =
      `each row of table ${quote(root.name)} is protected as one person with all rows that refer to it, and it has so few ` +
      "that little can be learned; if it is a public table of things, name it in --keep";
    run.warn({ code: "budget_too_small", message, table: root.name });
  }
  const fitted = await fitPeople(root, budget, settings, true, run);
  const tables = await drawTree(fitted, Math.round(budget.rows), new Random(settings.seed, "private rows"), run);
  const drawn = [...real.tables].map(([name, given]): Drawn => {
    const declaration = real.declarations.get(name) ?? {};
    const own = tables.find(({ source }) => source.name === name);
    if (!own) return { name, table: given, rowCount: given.rowCount, declaration };
    const table = new Table(own.columns, publicDialect(given.dialect));
    // Only a declared history was measured as one.
    const settled = declareDrawnPeople(own.columns, { history: false, ...declaration }, own.order);
    return { name, table, rowCount: table.rowCount, declaration: settled };
  });
  return {
    accountant: budget.accountant,
    drawn,
    unit: `one row of table ${quote(root.name)} with all rows that belong to it`,
    maxRowsPerEntity: Math.max(...tables.map(({ cap }) => cap)),
  };
}

function publicOf(real: RealData, { keep }: PrivateSettings): string[] {
  const { tables, declarations, isSingle } = real;
  const kept = isSingle ? [] : [...publicTables(real, keep)];
  const declared = [...declarations.values()].flatMap(({ columns }) => [...(columns ?? [])]);
  const listed = (field: "range" | "values"): string[] => {
    const names = declared.filter(([, column]) => column[field]).map(([name]) => quote(name, 40));
    const more = names.length > 12 ? ` and ${names.length - 12} more` : "";
    return names.length > 0 ? [`the "${field}" of ${names.slice(0, 12).join(", ")}${more}`] : [];
  };
  const isTyped = [...tables.values()].some(({ columns }) => columns.some(({ origin }) => origin?.sqlType));
  return [
    "the names and order of tables and columns",
    "the file's dialect (separator, encoding, header and footer)",
    ...(isTyped ? ["the types that the source stores"] : []),
    "the options, and what a schema or SQL catalogue declares",
    ...kept.map((name) => `all of table ${quote(name)}`),
    ...listed("range"),
    ...listed("values"),
  ];
}

export async function privatize(real: RealData, settings: PrivateSettings, run: Run): Promise<Privatized> {
  const [[name, table]] = real.tables;
  const declaration = real.declarations.get(name) ?? {};
  const drawTable = declaration.history ? drawEntities : drawSingleRows;
  const { accountant, drawn, ...unit } = await (real.isSingle
    ? drawTable(name, table, declaration, settings, run)
    : drawDatabase(real, settings, run));
  const { epsilon, delta, rho, ledger } = accountant;
  return privatizedShape.parse({
    statement: {
      epsilon,
      delta,
      rho,
      ...unit,
      neighbours: "add or remove one unit",
      public: publicOf(real, settings),
      ledger,
    },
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
