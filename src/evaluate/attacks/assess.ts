/** Attacks every table that the holdout is a control for, and says why the others were not. */

import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { holdsPeople } from "../../pii/people.js";
import { generationOrder } from "../../relational/order.js";
import { FEWEST_PEOPLE, findPersonTable, owningLinks, personColumns } from "../../relational/people.js";
import type { Link, Relation } from "../../relational/relation.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { History } from "../../table/histories/rows.js";
import { takeRows } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { equalsReal } from "../copies.js";
import type { TableEvaluation } from "../evaluation.js";
import { LIMITS } from "../grading.js";
import { mapSides } from "../sides.js";
import type { EvaluationSubject } from "../subject.js";
import { type AttackPlan, attackTable, type LossOf } from "./attack.js";
import { denoisingLosses } from "./denoising-loss.js";
import { findOverlap, findShortage } from "./holdout.js";
import { mapArms } from "./risk.js";
import { describeUnit, namingColumns, peopleOn, type Unit } from "./units.js";

export interface AttackSettings {
  readonly subjects: readonly EvaluationSubject[];
  /** The tables that may be exact copies of the real ones. */
  readonly copyable: readonly Relation[];
  /** The history of a single table. */
  readonly person?: History;
  /** The denoisers that learned each table, for an attacker who has the model. */
  readonly denoisers?: ReadonlyMap<Relation, readonly TableModel[]>;
  readonly seed: number;
}

/** With fewer people on a side, no risk can be told from chance. */
const FEWEST_ATTACKED = 10;

function lossesOf({ relation, tables }: EvaluationSubject, { denoisers, seed }: AttackSettings, run: Run) {
  const models = denoisers?.get(relation) ?? [];
  if (models.length === 0) return undefined;
  const lossOf: LossOf = async (arm, rows) => {
    const [table, total] = [takeRows(tables[arm] as TypedTable, rows), new Float64Array(rows.length)];
    for (const model of models)
      for (const [row, loss] of (await denoisingLosses(model, table, [seed, "loss"], run)).entries())
        total[row] += loss;
    return total;
  };
  return lossOf;
}

/** Adds the attacks to each table's evaluation, or else the fault of its holdout. The subjects must have a holdout. */
export async function addAttacks(tables: readonly TableEvaluation[], settings: AttackSettings, run: Run) {
  const { subjects, copyable, person, seed } = settings;
  const order = generationOrder(subjects.map(({ relation }) => relation));
  const isShared = (subject: EvaluationSubject): boolean =>
    !holdsPeople(subject.relation.name, subject.relation.real) && equalsReal(subject, "holdout");
  const shared = order.length > 1 ? subjects.filter(isShared).map(({ relation }) => relation) : [];
  const people = findPersonTable(order, [...copyable, ...shared]);
  const overlapping = new Set<Relation>();
  /** The paths of the tables whose rows may own those of another. */
  const owners = new Map<Relation, readonly Link[]>();
  for (const relation of order) {
    const index = subjects.findIndex((subject) => subject.relation === relation);
    const [subject, table] = [subjects[index], tables[index]];
    if (table.kept) continue;
    const link = owningLinks(relation, order).find(({ parent }) => owners.has(parent));
    const path = people?.paths.get(relation) ?? (link ? [link, ...(owners.get(link.parent) as Link[])] : []);
    const unit: Unit = { path, entity: order.length === 1 ? personColumns(relation.real, person) : [] };
    const top = path.at(-1)?.parent;
    const overlap =
      top && overlapping.has(top)
        ? `both have the same rows of ${quote(top.name)}`
        : findOverlap(subject, table, namingColumns(relation, unit));
    const isPeople = people?.paths.has(relation) ?? true;
    if (overlap) overlapping.add(relation);
    else if (relation.real.rowCount >= FEWEST_PEOPLE) owners.set(relation, path);

    const groups = mapSides(subject.tables, (_, side) => peopleOn(side, relation, unit, subjects));
    const counts = mapArms(groups as AttackPlan["people"], ({ size }) => size);
    const shortage = findShortage(counts);
    table.control = {
      person: describeUnit(relation, unit),
      people: counts,
      ...(shortage && { fault: "tooSmall", reason: shortage }),
      ...(overlap && {
        fault: isPeople ? "overlap" : "shared",
        reason: `the holdout overlaps the real data: ${overlap}`,
      }),
    };
    if (overlap || !table.privacy || Math.min(counts.real, counts.holdout) < FEWEST_ATTACKED) continue;

    const position = person?.order ?? relation.history?.order;
    const plan = {
      frames: subject.frames as AttackPlan["frames"],
      people: groups as AttackPlan["people"],
      order: position === undefined ? undefined : subject.columns[position].fields,
      lossOf: lossesOf(subject, settings, run),
    };
    Object.assign(table.privacy, await attackTable(plan, [seed, relation.name, "attacks"], run));
    if (Math.abs((table.detector?.auc.holdout ?? 0.5) - 0.5) > LIMITS.auc[0] && counts.real === table.rows.real)
      table.notes.push("The holdout differs from the real rows, so the risks may be overstated; choose it at random.");
  }
}
