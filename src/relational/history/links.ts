/** Finds the child tables of a database that hold histories: as declared, or where rows depend on those before. */

import { invalidSchema } from "../../base/error.js";
import { quote, quoteAll } from "../../base/text.js";
import { declaredHistory } from "../../schema/history.js";
import type { Declaration } from "../../schema/schema.js";
import { serialEvidence, type Timeline, timingEvidence } from "../../table/histories/evidence.js";
import { chooseOrder, holdsDates, timelineOf, timelinesOf } from "../../table/histories/order.js";
import { type Entities, timesOf } from "../../table/histories/rows.js";
import { generationOrder, isLate } from "../order.js";
import type { Link, Relation } from "../relation.js";

type Found = NonNullable<Relation["history"]>;

/** A row with several parents is some other parent's too, so it must depend more strongly on the row before. */
const MOST_SERIAL_LOSS = { oneParent: 0.85, several: 0.6 };

const entitiesOf = ({ parentOf, parent }: Link): Entities => ({ groupOf: parentOf, size: parent.real.rowCount });

function evidenceFor(link: Link, timeline: Timeline): string[] {
  const { child } = link;
  const entities = entitiesOf(link);
  const isValue = (position: number): boolean => !child.isKey(position) && !child.uniqueSets.flat().includes(position);
  const values = child.real.columns.filter((column, position) => isValue(position) && column !== timeline.column);
  const isAlone = child.toParents.length === 1;
  const origins = holdsDates(timeline.column) ? link.parent.real.columns.filter(holdsDates).map(timesOf) : [];
  const timing = timingEvidence(entities, timeline, origins);
  const serial = serialEvidence(entities, timeline, values, MOST_SERIAL_LOSS[isAlone ? "oneParent" : "several"]);
  return isAlone || serial.length > 0 || timing.length > 1 ? [...timing, ...serial] : [];
}

function historyIn(relation: Relation, declaration: Declaration, tables: readonly Relation[]): Found | undefined {
  if (declaration.history === false) return undefined;
  const { real, name } = relation;
  const owner = ` of table ${quote(name)}`;
  const { entity, order } = declaredHistory(real, declaration, owner);
  const links = relation.toParents.filter((link) => !isLate(link, tables) && !link.isOneToOne);
  if (links.length === 0 && !declaration.history) return undefined;
  const keys = relation.toParents.flatMap(({ columns }) => columns);
  if (order !== undefined && keys.includes(order)) {
    const subject = `column ${quote(real.columnNames[order])}${owner}`;
    throw invalidSchema(`${subject} cannot order a history, since it is a foreign key; name another as the order`);
  }
  const timelines = order === undefined ? timelinesOf(real, keys) : [timelineOf(real.columns[order])];
  const orderOf = (link: Link) => (order === undefined ? chooseOrder(entitiesOf(link), timelines) : timelines[0]);
  const positionOf = (timeline?: Timeline) => timeline && real.columns.indexOf(timeline.column);

  const declared = entity && links.find(({ columns }) => String(columns.toSorted()) === String(entity.toSorted()));
  if (declared) return { link: declared, order: positionOf(orderOf(declared)) };
  if (entity || links.length === 0) {
    const choices = links.map((link) => link.name);
    const remedy = links.length > 0 ? `name one of ${quoteAll(choices)}` : "declare that key, or read the table alone";
    throw invalidSchema(
      `the history's entity${owner} must be a foreign key to a table that comes before it; ${remedy}`,
    );
  }
  // Of equal evidence the parent with shorter histories wins, as a user does over a tenant.
  const [best] = links
    .map((link) => {
      const timeline = orderOf(link);
      return { link, order: positionOf(timeline), evidence: timeline ? evidenceFor(link, timeline) : [] };
    })
    .sort((a, b) => b.evidence.length - a.evidence.length || b.link.parent.real.rowCount - a.link.parent.real.rowCount);
  if (declaration.history) return { link: best.link, order: best.order };
  return best.evidence.length > 0 ? best : undefined;
}

/** Sets the `history` of each table that holds one. */
export function markHistories(relations: readonly Relation[], declarations: ReadonlyMap<string, Declaration>): void {
  const tables = generationOrder(relations);
  for (const relation of relations)
    relation.history = historyIn(relation, declarations.get(relation.name) ?? {}, tables);
}
