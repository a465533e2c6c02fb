/** What a model holds of a column's JSON: for each group of fields (see `pii/json/fields.ts`), their codecs and fakes. */

import { z } from "zod";
import { indices, subsample } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import { quote } from "../../base/text.js";
import { positionShape } from "../../base/validate.js";
import { isSoundAgreement } from "../../pii/agreement.js";
import { type FieldGroup, fieldGroupsOf, memberShape } from "../../pii/json/fields.js";
import { DEEPEST_JSON, holdsJson, isSpacedJson } from "../../pii/nested.js";
import { conceal, fakeSpecShape, fitFakeColumns, haveSoundRepeats } from "../../pii/placeholders.js";
import { columnSchemaShape } from "../../table/column-schema.js";
import { Table } from "../../table/table.js";
import { isFaked, presentCells, type TypedColumn, type TypedTable } from "../../table/typed.js";
import { buildCodec, codecShape, fitCodecs } from "../codecs.js";
import { findFieldOrderings, orderingsShape } from "./orderings.js";

const groupShape = z.strictObject({
  members: z.array(memberShape),
  /** These describe the members' columns, as those of a table do. */
  columns: z.array(z.strictObject({ schema: columnSchemaShape })),
  codecs: z.array(codecShape),
  standIns: z.array(fakeSpecShape),
  orderings: orderingsShape,
});
export type GroupSpec = z.infer<typeof groupShape>;

/** Whether each column of a group has one codec, and its fakes and orderings belong to its columns. */
function isCovered({ members, columns, codecs, standIns, orderings }: GroupSpec): boolean {
  const covered = codecs.flatMap((codec) => buildCodec(codec).columns).sort((a, b) => a - b);
  const fits = String(covered) === String([...members.keys()]) && columns.length === members.length;
  return (
    fits &&
    [...standIns.map(({ column }) => column), ...orderings.flat()].every((at) => at < members.length) &&
    haveSoundRepeats(standIns) &&
    isSoundAgreement(
      standIns.filter((fake) => fake.kind === "text"),
      columns,
    )
  );
}

/** Whether the groups form a tree of limited depth, with the columns that their parents expect. */
function isTree(groups: readonly GroupSpec[]): boolean {
  const depths = new Map([[0, 0]]);
  const adopt = (group: number, depth: number, widths?: readonly number[]): boolean =>
    group < groups.length &&
    !depths.has(group) &&
    depths.set(group, depth + 1) &&
    (widths?.includes(groups[group].members.length) ?? true);
  return groups.every(({ members }, number) => {
    const depth = depths.get(number) ?? Infinity;
    const children = members.flatMap((member) => member.children);
    return (
      depth <= DEEPEST_JSON + 2 &&
      children.every(({ kind, group, items }) => {
        const isContainer = kind === "object" || kind === "list";
        if (!items) return adopt(group, depth, isContainer ? undefined : [1]);
        return isContainer && adopt(group, depth, [1]) && adopt(items.group, depth, [0, kind === "list" ? 1 : 2]);
      })
    );
  });
}

export const jsonShape = z
  .strictObject({ column: positionShape, isSpaced: z.boolean(), groups: z.array(groupShape).min(1) })
  .refine(({ groups }) => groups[0]?.members.length === 1 && isTree(groups) && groups.every(isCovered), {
    error: "expected fields that match their codecs",
    when: ({ issues }) => issues.length === 0,
  });
export type JsonSpec = z.infer<typeof jsonShape>;

/** The kinds of an object's members are one category if they occur in so few combinations, so that no others arise. */
const MOST_SHAPES = 64;
/** The search for dependencies is quadratic in the members. */
const MOST_COMPARED = 100;

function fitGroup({ members, columns, rows }: FieldGroup, weights?: Float64Array): GroupSpec {
  const table = new Table(columns, undefined, rows.length) as TypedTable;
  // That a field's values differ by chance is no reason for its fakes to grow longer.
  const standIns = fitFakeColumns(table).map((fake) =>
    fake.kind === "text" && !columns[fake.column].schema.fake
      ? { ...fake, pattern: { ...fake.pattern, unique: false } }
      : fake,
  );
  const kinds = [...members.keys()].filter((at) => !members[at].scalar && columns[at].cells.length > 1);
  const shapes = new Set(Array.from(rows, (_, row) => kinds.map((at) => columns[at].codes[row]).join()));
  const joint = kinds.length > 1 && shapes.size <= MOST_SHAPES ? [kinds] : [];
  const own = weights && Float64Array.from(rows, (row) => weights[row]);
  const standalone = [...indices(members.length).subarray(MOST_COMPARED)];
  const codecs = [...fitCodecs(conceal(table, standIns), own && columns.map(() => own), joint, { standalone })];
  return {
    members: [...members],
    columns: columns.map(({ schema }) => ({ schema })),
    codecs,
    standIns,
    orderings: findFieldOrderings(columns),
  };
}

/** Makes the cells of a unique column differ, by the field with the most values among those that every cell has. */
function withUniqueField(groups: readonly FieldGroup[], name: string): FieldGroup[] {
  const [field] = groups
    .filter(({ rows, isInList }) => !isInList && rows.length === groups[0].rows.length)
    .flatMap(({ columns }) => columns.filter(({ schema }) => isFaked(schema) && schema.nulls.length === 0))
    .sort((a, b) => b.cells.length - a.cells.length);
  if (!field) {
    throw invalidData(
      `column ${quote(name)} is unique, but its JSON has no string or number that is in every cell and could keep it so; ` +
        'remove it from "unique" in a schema, or declare it as "ignore"',
    );
  }
  const unique = { ...field, schema: { ...field.schema, unique: true } };
  return groups.map((group) => ({ ...group, columns: group.columns.map((each) => (each === field ? unique : each)) }));
}

/** Undefined for a column without JSON. In a training sample each row has one of the `weights`. */
export function fitJson(column: TypedColumn, position: number, weights?: Float64Array): JsonSpec | undefined {
  const groups = fieldGroupsOf(column);
  if (groups.length === 0) return undefined;
  const styles = subsample(presentCells(column), 100).filter(holdsJson).map(isSpacedJson);
  return {
    column: position,
    isSpaced: styles.filter((style) => style === true).length > styles.filter((style) => style === false).length,
    groups: (column.schema.unique ? withUniqueField(groups, column.name) : groups).map((group) =>
      fitGroup(group, weights),
    ),
  };
}
