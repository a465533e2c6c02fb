/** What a model stores about the made-up people of a row. */

import { z } from "zod";
import { localeShape } from "../../base/locales.js";
import { countShape, positionShape } from "../../base/validate.js";
import type { Fake } from "../../table/column-schema.js";

/** The kinds of column that are spelt from a person's names, in the order in which they are joined to one. */
export const IDENTITY_FAKES: readonly (Fake | undefined)[] = ["lastName", "firstName", "name", "email", "username"];
export const MOST_MEMBERS = 16;
export const MOST_COUNTRIES = 1000;

const shareShape = z.number().min(0).max(1);

/** A modelled column, and something for each of its cells that has it. */
const byCellShape = <Value extends z.ZodType>(value: Value) =>
  z.strictObject({ column: positionShape, levels: z.array(z.tuple([z.string(), value])).max(MOST_COUNTRIES) });

/** One made-up person in each row, such as the one who is billed. */
export const identityShape = z.strictObject({
  /** The names, e-mail addresses and user names that are theirs. */
  columns: z.array(positionShape).min(1).max(MOST_MEMBERS),
  locales: z
    .array(z.strictObject({ locale: localeShape, count: countShape }))
    .min(1)
    .max(10),
  /** The share of female first names, where no column tells. */
  female: shareShape,
  /** That share by the cells of columns such as a sex or a title. */
  sexes: z.array(byCellShape(shareShape)).max(4).optional(),
  /** The locale by the row's country. */
  country: byCellShape(localeShape).optional(),
  /** How many different people there are, if most rows repeat one. */
  distinct: countShape.optional(),
  /** Whether no two rows have the same first and last name. */
  unique: z.boolean().optional(),
  /** Whether addresses and user names take only the first word of a name such as "García López". */
  oneWord: z.boolean().optional(),
  /** An earlier person of the row, by their first column, and the share of rows in which the two are one. */
  same: z.strictObject({ column: positionShape, share: shareShape }).optional(),
});
export type FakeIdentity = z.infer<typeof identityShape>;
