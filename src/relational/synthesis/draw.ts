/** Draws the cells of rows whose parents are chosen. */
import type { RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { readRules } from "../../constraints/rulebook.js";
import { generate, type Request } from "../../synthesizer/generate.js";
import { GivenCells } from "../../synthesizer/given.js";
import { PRESETS } from "../../synthesizer/presets.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { WherePlan } from "../../synthesizer/where.js";
import { buildCells, type Cells } from "../../table/column.js";
import { collect } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import { copier } from "../facts/keep.js";
import { followGuide, type Guided, type RowGuide } from "../guide.js";
import { contextOf } from "./context.js";
import type { TableRows, Tables } from "./rows.js";
import { isDrawn } from "./rules.js";

export interface Drawing extends Pick<Request, "first" | "fakeKey" | "phase"> {
  readonly model: TableModel;
  readonly guide?: RowGuide;
  /** Default: the preset's. */
  readonly guidance?: number;
  readonly where?: WherePlan["request"];
  readonly key: RandomKey;
}

function draw(
  tables: Tables,
  rows: TableRows,
  given: GivenCells | undefined,
  { model, guide, guidance = PRESETS[model.spec.preset].matchGuidance, where, ...rest }: Drawing,
  run: Run,
): Promise<Table> {
  const guided: Guided = guide && guidance > 0 ? followGuide(model, guide, contextOf(tables, rows), guidance) : {};
  const request: Request = {
    ...rest,
    ...where,
    count: rows.count,
    caseOf: (row) => (guided.steering || given ? row : 0),
    steering: [...(guided.steering ?? []), ...(where?.steering ?? [])],
    excusesGiven: true,
    reveal(which, known, row, random) {
      // A condition may ask for what the parent would rule out.
      const wanted = (where ? where.reveal : guided.reveal)?.(which, known, row, random);
      const own = given?.reveal(which, known, row, random);
      return own && wanted
        ? (position) => (own(position) === undefined ? wanted(position) : own(position))
        : (own ?? wanted);
    },
  };
  return collect(generate(model, request, run));
}

/** Sets all columns but the keys. The model is told the cells that the user gave, and those that are copied from parents. */
export async function drawRows(tables: Tables, rows: TableRows, drawing: Drawing, run: Run): Promise<void> {
  const { spec } = rows;
  const known = rows.columns.map((column, position): Cells | undefined =>
    rows.given.has(position) ? column : undefined,
  );
  const copies = spec.copies.filter(({ column }) => !known[column] && isDrawn(spec, column));
  for (const copy of copies) {
    const cellOf = copier(tables, rows, copy);
    known[copy.column] = buildCells(rows.count, (row) => cellOf(row) ?? null);
  }
  for (const position of spec.filled) known[position] = undefined;
  const open = new Set(copies.map(({ column }) => column));
  const given = known.some(Boolean) ? new GivenCells(drawing.model, known, { open }) : undefined;
  const drawn = await draw(tables, rows, given, drawing, run);
  for (const [position, column] of drawn.columns.entries()) {
    if (!spec.filled.includes(position) && !rows.given.has(position)) rows.setCells(position, column);
  }
}

/** After some columns were set from outside, draws again those that the table's rules tie to them. */
export async function redrawAround(
  tables: Tables,
  rows: TableRows,
  moved: readonly number[],
  drawing: Drawing,
  run: Run,
): Promise<void> {
  const { spec } = rows;
  const { model } = drawing;
  if (moved.length === 0) return;
  const rules = await readRules(model.spec.rules ?? [], model.spec.columns, spec.name);
  const tied = new Set(moved);
  for (const position of tied) {
    for (const { positions } of rules) if (positions.includes(position)) for (const other of positions) tied.add(other);
  }
  const settled = [...spec.copies, ...spec.totals, ...spec.gaps.filter(({ tight }) => tight)].map(
    ({ column }) => column,
  );
  const held = new Set([...moved, ...rows.given, ...settled, ...spec.unique.flat()]);
  const free = [...tied].filter((position) => !held.has(position) && isDrawn(spec, position));
  if (free.length === 0) return;
  const known = rows.columns.map((column, at) => (free.includes(at) || spec.filled.includes(at) ? undefined : column));
  const again = { ...drawing, key: [...drawing.key, "again", ...moved] };
  const drawn = await draw(tables, rows, new GivenCells(model, known), again, run);
  for (const position of free) rows.setCells(position, drawn.columns[position]);
}
