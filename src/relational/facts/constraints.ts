/** The constraints that reach across tables, built from what a model stores about them. */

import { getOrInsert } from "../../base/arrays.js";
import type { Constraint, Fact } from "../../constraints/constraint.js";
import { readCrossRule } from "../../constraints/cross-rules.js";
import { copyConstraint } from "../../constraints/kinds/copy.js";
import { crossRuleConstraints } from "../../constraints/kinds/cross-rule.js";
import { followsConstraint } from "../../constraints/kinds/follows.js";
import { type AncestorColumn, type ForeignKey, joinAncestor } from "../../constraints/kinds/foreign-key.js";
import { serialConstraint } from "../../constraints/kinds/serial.js";
import { totalConstraint } from "../../constraints/kinds/total.js";
import type { KeyPaths, LinkedTable } from "../../constraints/paths.js";
import { pairsOf } from "../../constraints/related.js";
import { boundFromBelow, rangeOf, type Support, type Windows } from "../../constraints/window.js";
import { parseExpression } from "../../expression/expression.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { isTemporal, quantityReader } from "../../table/quantity.js";
import type { FactSpecs, SourceSpec } from "../synthesis/spec.js";

const supports = new WeakMap<TableModel, Map<number, Support | undefined>>();

/** What a table's model can generate in a column of numbers or dates: values on a scale, or a few levels. */
export function supportOf(model: TableModel | undefined, position: number): Support | undefined {
  if (!model?.codecOf(position)) return undefined;
  const known = supports.get(model) ?? new Map<number, Support | undefined>();
  supports.set(model, known);
  return getOrInsert(known, position, () => measureSupport(model, position));
}

function measureSupport(model: TableModel, position: number): Support | undefined {
  const { schema } = model.spec.columns[position];
  const [cells, scale] = [model.cellsOf(position), model.codecOf(position)?.scale];
  const values = Float64Array.from(cells, quantityReader(schema));
  const range = rangeOf(Float64Array.from([...values, ...(scale?.range ?? [])]), isTemporal(schema.type));
  if (!(range[0] <= range[1])) return undefined;
  if (scale?.range) return { range, settle: (value, like) => scale.settle(value, like) };
  const nearest = (value: number): number =>
    values.reduce(
      (best, own, i) => (Math.abs(own - value) >= Math.abs(values[best] - value) || Number.isNaN(own) ? best : i),
      0,
    );
  return { range, settle: (value) => cells[nearest(value)] };
}

function tableFacts(paths: KeyPaths, own: LinkedTable, spec: FactSpecs, facts: readonly Fact[], windows: Windows) {
  const { name: table, columns, keys } = own;
  /** A column's bounds are listed in the order in which they are stored. */
  const subject = (target: number, kinds: readonly Fact["kind"][], nth = 0) => {
    const isOwn = (fact: Fact): boolean =>
      fact.table === table && fact.column === columns[target]?.name && kinds.includes(fact.kind);
    return { table, target, text: facts.filter(isOwn)[nth]?.text ?? "" };
  };
  const ancestor = ({ path: links, column }: SourceSpec): AncestorColumn => {
    const path: ForeignKey[] = [];
    for (const link of links) path.push(paths.endOf(own, path).keys[link]);
    return { path, column };
  };
  const bounds = spec.gaps.flatMap(({ column, sources, uppers = [], ...learned }) => {
    const window = windows.of(table, column);
    const copied = spec.copies.find((copy) => copy.column === column);
    window.learned = copied ? undefined : learned;
    return [...sources, ...uppers].flatMap((stored, i): Constraint[] => {
      const [source, side] = [ancestor(stored), i < sources.length ? ("lower" as const) : ("upper" as const)];
      const constraint = followsConstraint(subject(column, ["follows", "bound"], i), source, side, window);
      if (!copied) return [constraint];
      // A copy cannot move, so its original does.
      const original = ancestor(copied.source);
      const late = {
        ...constraint,
        isLate: true,
        transform: undefined,
        inputs: (block) => [pairsOf(block, original)],
      } satisfies Constraint;
      return [
        late,
        boundFromBelow(windows, constraint, original, { side, read: (block) => joinAncestor(block, source) }),
      ];
    });
  });
  return [
    ...spec.copies.map(({ column, source, spelling }) =>
      copyConstraint(subject(column, ["copy"]), ancestor(source), spelling),
    ),
    ...bounds,
    ...spec.totals.map((total) =>
      totalConstraint(subject(total.column, ["total"]), paths.tables[total.child].keys[total.link], total),
    ),
    ...(spec.serials ?? []).map((serial) =>
      serialConstraint(subject(serial.column, ["serial"]), keys[serial.link], serial),
    ),
  ];
}

/** The constraints of all tables. `specs` are in the order of `paths.tables`. */
export async function crossConstraints(
  paths: KeyPaths,
  specs: readonly FactSpecs[],
  facts: readonly Fact[],
  windows: Windows,
): Promise<Constraint[]> {
  const constraints = specs.flatMap((spec, i) => tableFacts(paths, paths.tables[i], spec, facts, windows));
  for (const [i, { across = [] }] of specs.entries()) {
    for (const { sql, found } of across) {
      const rule = await readCrossRule(paths, await parseExpression(sql, "the rule"), { home: paths.tables[i], found });
      constraints.push(...crossRuleConstraints(rule, paths, windows));
    }
  }
  return constraints;
}
