/** Measures the domain of each column of a table. */

import { clamp, sum } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { readRange } from "../../schema/domains.js";
import type { Declaration, DeclaredColumn } from "../../schema/schema.js";
import { MS_PER_DAY } from "../../table/calendar.js";
import { type Column, repeatCell } from "../../table/column.js";
import { limitsOf } from "../../table/column-schema.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";
import { isFaked, type TypedColumn } from "../../table/typed.js";
import type { Meter } from "../accountant.js";
import { canonicalCells, publicHeading } from "./canonical.js";
import { categoryCoding, listedCoding } from "./category.js";
import type { Coding, Domain, Survey } from "./domain.js";
import { madeUpCoding, measureNulls } from "./made-up.js";
import { quantityCoding } from "./quantity.js";
import { missingTest, voteType } from "./type.js";

export interface DomainBudget {
  readonly meter: Meter;
  /** The ρ for this table's domains and marginals together. The domains take from a tenth to a third of it. */
  readonly rho: number;
  readonly delta: number;
  /** The table's noisy number of rows. */
  readonly rows: number;
  /** Names the table in warnings, if it is one of several. */
  readonly table?: string;
}

/** The domains get the share of ρ that lets a category with `RAREST` of the rows pass its threshold, within these bounds. */
const SHARE = [0.1, 1 / 3] as const;
const RAREST = 0.005;
/** A column with listed values gets this much of what another does. */
const LISTED = 0.1;
/** A threshold is about this many standard deviations of the noise. */
const THRESHOLD = 5.7;

/** More bins keep more of a dependence, and add noise to each marginal. */
function binCountFor({ meter, rho, rows }: DomainBudget, columns: number): number {
  return clamp(Math.sqrt(rows / meter.deviation(rho / columns)) / 2.7, 4, 24);
}

function codingOf(survey: Survey, declared: DeclaredColumn, isText: boolean, binCount: number): Coding {
  const { values, range } = declared;
  if (values) return listedCoding(survey, values, declared, isText);
  // A range settles that the column is a number or a time. A vote tells dates from timestamps.
  const implied = range && !declared.type && !declared.format ? readRange(range).type : undefined;
  let voted = voteType(survey, implied && implied !== "date" ? { ...declared, type: implied } : declared);
  if (implied === "date" && !voted.schema.type.startsWith("date"))
    voted = voteType(survey, { ...declared, type: implied });
  const { type } = voted.schema;
  if (type === "ignore")
    return {
      size: 1,
      bins: 0,
      schema: voted.schema,
      codeOf: () => 0,
      cellsOf: ({ length }) => repeatCell(null, length),
    };
  if (isQuantity(type)) {
    const bounds = range && readRange(range).bounds;
    // As in a rule, a date beside a timestamp stands for its whole day.
    if (bounds && type === "datetime" && !String(range[1]).includes(":")) bounds[1] += MS_PER_DAY - 1;
    return quantityCoding(survey, voted, declared, { range: bounds, binCount });
  }
  // No two rows share a value of a unique column, so none can be released.
  if (!isFaked(voted.schema) && !declared.unique)
    return { ...categoryCoding(survey, voted, declared), isJson: voted.emptyJson !== undefined };
  const schema = { ...voted.schema, type: type === "text" ? type : "id", ...limitsOf(declared) } as const;
  const isMissing = missingTest(declared);
  return madeUpCoding(survey.name, { ...voted, schema }, isMissing, measureNulls(survey, isMissing, 0.3));
}

function domainOf(
  heading: ReturnType<typeof publicHeading>,
  { size, bins, grid, measured, schema, codeOf, cellsOf }: Coding,
): Domain {
  return {
    size,
    bins,
    grid,
    measured,
    encode(column: Column) {
      const { cells, codes } = canonicalCells(column);
      const own = Int32Array.from(cells, codeOf);
      return Int32Array.from(codes, (code) => own[code]);
    },
    decode: (codes, random) => ({ ...heading, schema, ...cellsOf(codes, random) }),
  };
}

export async function measureDomains(
  { columns }: Table,
  declaration: Declaration,
  budget: DomainBudget,
  run: Run,
): Promise<Domain[]> {
  const { meter, rows, table } = budget;
  const weightOf = ({ type, values }: DeclaredColumn = {}): number => (type === "ignore" ? 0 : values ? LISTED : 1);
  const weight = Math.max(1, sum(columns.map(({ name }) => weightOf(declaration.columns?.get(name)))));
  const wanted = weight * (meter.deviation(1) / ((RAREST * rows) / THRESHOLD)) ** 2;
  const rho = (clamp(wanted / budget.rho, ...SHARE) * budget.rho) / weight;
  const binCount = binCountFor(budget, columns.length);
  const isAlone = (key: readonly string[] | undefined, name: string): boolean => key?.length === 1 && key[0] === name;
  const domains: Domain[] = [];
  for (const column of columns) {
    const { name } = column;
    let left = rho * weightOf(declaration.columns?.get(name));
    const survey: Survey = {
      name,
      cells: canonicalCells(column),
      meter,
      rows,
      get rho() {
        return left;
      },
      delta: (0.333 * budget.delta) / weight,
      spend(share) {
        const taken = share * left;
        left -= taken;
        return taken;
      },
      warn(code, text) {
        const message = `column ${quote(name)}${table === undefined ? "" : ` of table ${quote(table)}`} ${text}`;
        run.warn({ code, message, ...(table !== undefined && { table }), column: name });
      },
    };
    const declared: DeclaredColumn = {
      ...(declaration.unique?.some((key) => isAlone(key, name)) && { unique: true }),
      ...declaration.columns?.get(name),
      ...(isAlone(declaration.primaryKey, name) && weightOf(declaration.columns?.get(name)) === 1 && { type: "id" }),
    };
    const heading = publicHeading(column);
    const coding = codingOf(survey, declared, heading.storage === "text", binCount);
    domains.push(domainOf(publicHeading(column, declared.values, coding.isJson), coding));
    run.report("measuring domains", domains.length, columns.length);
    await run.pause();
  }
  return domains;
}

/** A table's declaration with the types that its drawn columns have, so that the ordinary pipeline infers none. */
export function declareDrawn(columns: readonly TypedColumn[], declaration: Declaration): Declaration {
  const settled = new Map(declaration.columns);
  for (const { name, schema, cells } of columns) {
    const { type, format, ...rest } = schema;
    const [isNull, read] = [nullTest(schema), quantityReader(schema)];
    // A declared number may hold no word, and a name that two columns share addresses neither.
    const hasWords = isQuantity(type) && cells.some((cell) => !isNull(cell) && Number.isNaN(read(cell)));
    if (columns.filter((other) => other.name === name).length > 1) continue;
    const { minCount: _, ...declared } = settled.get(name) ?? {};
    settled.set(name, { ...declared, ...(hasWords ? rest : schema) });
  }
  return { ...declaration, columns: settled };
}
