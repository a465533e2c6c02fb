/**
 * A rule such as `ref LIKE region || '-' || year || '-%'` on an id says that it is a code, which spells out other cells
 * around a serial part. Only the serial part is faked, and the rest is computed from the finished row.
 */

import { conjunctsOf } from "../../expression/algebra.js";
import type { Formula, Heading, Term } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { call } from "../../expression/expression.js";
import { concealCells } from "../../pii/placeholders.js";
import { buildCells, type Cell, type Cells, cellAt } from "../../table/column.js";
import { isPlaceholder, nullTest } from "../../table/spelling.js";
import { fakesIn } from "../kinds/rule.js";

export interface Code {
  /** The rule that says so. */
  readonly sql: string;
  readonly position: number;
  /** The text before and after the serial part. */
  readonly affixes: readonly [Term, Term];
}

const text = (value: string): Term => ({ kind: "literal", type: "text", text: value });
const piecesOf = (term: Term): Term[] =>
  term.kind === "call" && term.name === "||" ? term.args.flatMap(piecesOf) : [term];

export function codesIn(rules: readonly Formula[], columns: readonly Heading[]): Code[] {
  const codes = rules.flatMap(({ sql, term }): Code[] => {
    const [only, other] = conjunctsOf(term);
    const [subject, pattern] = !other && only.kind === "call" && only.name === "~~" ? only.args : [];
    if (subject?.kind !== "column" || columns[subject.position].schema.type !== "id") return [];
    const pieces = piecesOf(pattern);
    const wild = pieces.filter((piece) => piece.kind === "literal" && piece.text.includes("%"));
    const ends = wild.length === 1 && wild[0].kind === "literal" ? wild[0].text.split("%") : [];
    if (ends.length !== 2 || pieces.length === 1 || fakesIn(pattern, columns).length > 0) return [];
    const at = pieces.indexOf(wild[0]);
    const before = call("concat", ...pieces.slice(0, at), text(ends[0]));
    return [
      { sql, position: subject.position, affixes: [before, call("concat", text(ends[1]), ...pieces.slice(at + 1))] },
    ];
  });
  return codes.filter(({ position }, i) => codes.findIndex((code) => code.position === position) === i);
}

type Typed = Cells & Pick<Heading, "schema">;
type Scope = (row: number, position: number) => boolean;

async function rewrite<Column extends Typed>(
  codes: readonly Code[],
  columns: readonly Column[],
  applies: Scope,
  change: (cell: string, before: string, after: string) => Cell,
): Promise<Column[]> {
  const rewritten = [...columns];
  for (const { position, affixes } of codes) {
    const column = columns[position];
    const [isNull, rowCount] = [nullTest(column.schema), column.codes.length];
    const [before, after] = await evaluateTerms(affixes, { columns, rowCount });
    const cellOf = (row: number): Cell => {
      const cell = cellAt(column, row);
      if (isNull(cell) || isPlaceholder(cell) || !applies(row, position)) return cell;
      const changed = change(String(cell), String(before[row] ?? ""), String(after[row] ?? ""));
      return typeof cell === "number" && String(Number(changed)) === changed ? Number(changed) : changed;
    };
    rewritten[position] = { ...column, ...buildCells(rowCount, cellOf) };
  }
  return rewritten;
}

/** Some columns with each code cut down to its serial part. One that does not agree with its row stays whole. */
export function toSerials<Column extends Typed>(
  codes: readonly Code[],
  columns: readonly Column[],
  applies: Scope = () => true,
): Promise<Column[]> {
  return rewrite(codes, columns, applies, (code, before, after) => {
    const rest = code.slice(before.length);
    return code.startsWith(before) && rest.endsWith(after) ? rest.slice(0, rest.length - after.length) : code;
  });
}

/** Some columns with each serial part spelt out as a whole code. */
export function fromSerials<Column extends Typed>(
  codes: readonly Code[],
  columns: readonly Column[],
  applies: Scope,
): Promise<Column[]> {
  return rewrite(codes, columns, applies, (serial, before, after) => before + serial + after);
}

/** Some columns with a placeholder for each code or serial part, so that it fits any row. */
export function concealCodes<Column extends Typed>(codes: readonly Code[], columns: readonly Column[]): Column[] {
  return columns.map((column, at) =>
    codes.some(({ position }) => position === at) ? { ...column, ...concealCells(column, column.schema, []) } : column,
  );
}
