/** All that is learned about a database but the weights, as plain data. Tables, keys and columns go by position. */

import { z } from "zod";
import { countShape, positionShape } from "../../base/validate.js";
import { codecShape } from "../../codec/codecs.js";
import { FACT_KINDS } from "../../constraints/constraint.js";
import { ruleShape } from "../../constraints/kinds/rule.js";
import { serialShape } from "../../constraints/kinds/serial.js";
import { totalShape } from "../../constraints/kinds/total.js";
import { keyTypeShape } from "../../constraints/polymorphic.js";
import { numberSpellingShape } from "../../constraints/quantities.js";
import { measureShape } from "../../constraints/window.js";
import { type TableModel, tableSpecShape } from "../../synthesizer/table-model.js";
import { cellShape } from "../../table/column-schema.js";
import type { RowGuide } from "../guide.js";
import { historyShape } from "../history/spec.js";
import { keySpellingShape } from "../key-spelling.js";

const positions = z.array(positionShape);
const amount = z.int().min(0);

const affinityShape = z.strictObject({
  /** Among `ownGroupings`. Absent for the row's family: it then follows its siblings, and needs no `pairs`. */
  own: positionShape.optional(),
  /** Among the parent's groupings. Absent for the parent itself. */
  partner: positionShape.optional(),
  trust: z.number().min(0).max(1),
  /** An own group, a partner's group, and their real rows. */
  pairs: z.array(z.tuple([positionShape, positionShape, countShape])),
});
export type AffinitySpec = z.infer<typeof affinityShape>;

const linkShape = z.strictObject({
  columns: positions.min(1),
  /** For one alternative of a polymorphic key, whose last column is the type column. */
  type: keyTypeShape.optional(),
  spellings: z.array(keySpellingShape),
  parent: positionShape,
  /** The parent's columns that it refers to, unless they are its primary key. */
  parentKey: positions.min(1).optional(),
  /** The hidden columns of the parent that hold its number of children, and that summarise them. */
  count: positionShape,
  summaries: positions,
  /** Numbers of children in ascending order, each with its number of parents. */
  histogram: z.array(z.tuple([amount, countShape])),
  /** The real rows whose key is null. */
  nulls: amount,
  /** Whether a parent has one child at most. */
  single: z.boolean(),
  /** Participation: a grouping of the parents, a group in it, and whether all of its members have children or none. */
  fertility: z.array(z.tuple([positionShape, positionShape, z.boolean()])),
  /** For a key with hubs: some groups of a grouping of the parents, each with its share of the children. */
  hubShares: z
    .array(
      z.strictObject({ grouping: positionShape, shares: z.array(z.tuple([positionShape, z.number().min(0).max(1)])) }),
    )
    .optional(),
  /** Rows that agree in these earlier keys do not share a parent: never if `strict`, and else where it can be helped. */
  rivals: z.strictObject({ links: positions, strict: z.boolean() }).optional(),
  /** How the key compares with earlier ones to the same table. */
  contrasts: z.array(z.strictObject({ link: positionShape, is: z.enum(["other", "less", "greater"]) })),
  /** The column `partner` of the parent equals the column `own` of an earlier key's parent or, without one, of the row. */
  agreements: z.array(z.strictObject({ link: positionShape.optional(), own: positionShape, partner: positionShape })),
  affinities: z.array(affinityShape),
  /** For a key to its own table: the hidden column with each row's depth, and whether a root names itself. */
  tree: z.strictObject({ depth: positionShape, rootsLoop: z.boolean() }).optional(),
  /** A column that numbers the children of each parent. */
  counter: z
    .strictObject({ column: positionShape, start: z.int(), step: countShape, spelling: keySpellingShape })
    .optional(),
});
export type LinkSpec = z.infer<typeof linkShape>;

/** A column of the row that some keys lead to. */
const sourceShape = z.strictObject({ path: positions.min(1), column: positionShape });
export type SourceSpec = z.infer<typeof sourceShape>;

/** A cross-table marginal: two variables of `marginalSides`, and the real rows in each pair of their groups. */
const marginalShape = z.strictObject({
  link: positionShape,
  above: positionShape,
  own: positionShape,
  counts: z.array(amount),
});
export type MarginalSpec = z.infer<typeof marginalShape>;

export const relationShape = z.strictObject({
  name: z.string(),
  rowCount: amount,
  dialect: tableSpecShape.shape.dialect,
  /** The table's own columns, of which there are `shown`, and then the hidden ones. */
  columns: tableSpecShape.shape.columns,
  shown: countShape,
  primaryKey: positions,
  /** The primary key, and other columns that no two rows share. */
  unique: z.array(positions.min(1)),
  /** Columns that no two of the rows share which meet a condition. */
  partialKeys: z.array(z.strictObject({ columns: positions.min(1), where: z.string() })).optional(),
  /** In the order in which they are filled in. Rows that agree in the first are siblings. */
  links: z.array(linkShape),
  /** Which keys are null together: for each kind of real row, a "0" per null key and a "1" per other. */
  nullPatterns: z.array(z.string().regex(/^[01]*$/)),
  /** The codecs of the table's `Features`. */
  traits: z.array(codecShape),
  copies: z.array(
    z.strictObject({ column: positionShape, source: sourceShape, spelling: numberSpellingShape.optional() }),
  ),
  /** Numbers and dates that ancestors bound, from below (`sources`) and from above. See `LearnedPlace`. */
  gaps: z.array(
    z.strictObject({
      column: positionShape,
      sources: z.array(sourceShape),
      uppers: z.array(sourceShape).optional(),
      gap: positionShape,
      unit: z.number().positive(),
      measure: measureShape.optional(),
      tight: z.boolean(),
    }),
  ),
  /** Totals over the rows of table `child` that its key `link` assigns to a row. */
  totals: z.array(totalShape.extend({ column: positionShape, child: positionShape, link: positionShape })),
  serials: z.array(serialShape.extend({ column: positionShape, link: positionShape })).optional(),
  /** Rules that name other tables. Their bare column names are this table's. */
  across: z.array(ruleShape).optional(),
  /** Present if the rows that share the parent of the first key are a history. */
  history: historyShape.optional(),
  ties: z.array(marginalShape).optional(),
  /** The declared rules on columns that are set or changed after the table's model has sampled them. */
  checks: z.array(z.string()),
  /** The columns that the table's model leaves empty: foreign keys, counters, and copies of fake values. */
  filled: positions,
  /** For a table that is copied: why, and each column's cells. */
  kept: z.strictObject({ reason: z.enum(["lookup", "asked"]), cells: z.array(z.array(cellShape)) }).optional(),
});
export type RelationSpec = z.infer<typeof relationShape>;
export type FactSpecs = Pick<RelationSpec, "copies" | "gaps" | "totals" | "serials" | "across">;

/** The positions in its `parent` that a key refers to. */
export function parentKeyOf({ parentKey }: LinkSpec, parent: RelationSpec): number[] {
  return parentKey ?? parent.primaryKey;
}

export const factShape = z.strictObject({
  kind: z.enum(FACT_KINDS),
  table: z.string(),
  column: z.string(),
  text: z.string(),
  rows: z.number().optional(),
  byChance: z.number().optional(),
});

/** A table that is kept or empty has no model, and one without parents has no guide. */
export interface LearnedTable {
  readonly spec: RelationSpec;
  readonly model?: TableModel;
  readonly guide?: RowGuide;
}

export interface DatabaseModel {
  /** In the order in which they are generated. */
  readonly tables: readonly LearnedTable[];
  readonly facts: readonly z.infer<typeof factShape>[];
}
