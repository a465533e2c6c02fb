import { z } from "zod";
import { chosenLocaleShape } from "../base/locales.js";

const PERSONAL_FAKES = {
  name: "people's names",
  firstName: "first names",
  lastName: "last names",
  email: "e-mail addresses",
  username: "user names",
  phone: "phone numbers",
  address: "street addresses",
  card: "card numbers",
  iban: "IBANs",
  account: "account numbers",
  nationalId: "national numbers",
  birthDate: "dates of birth",
  secret: "secrets",
  ip: "IP addresses",
} as const;

/** Each kind of fake value, and what messages call it. */
export const FAKES = {
  ...PERSONAL_FAKES,
  company: "company names",
  product: "product names",
  url: "URLs",
  file: "file names",
} as const;

export type Fake = keyof typeof FAKES;
export type PersonalFake = keyof typeof PERSONAL_FAKES;

/** Whether a kind is personal data or a secret, as opposed to the name of a thing. */
export function isPersonalFake(fake: Fake | undefined): fake is PersonalFake {
  return fake !== undefined && fake in PERSONAL_FAKES;
}

const TYPE = z.enum(["number", "integer", "category", "boolean", "date", "datetime", "time", "id", "text", "ignore"]);
export type ColumnType = z.infer<typeof TYPE>;

/** A column's type, and how its cells are read and generated. */
export interface ColumnSchema {
  type: ColumnType;
  /** The spellings that mean "missing", beside an empty cell. */
  nulls: string[];
  /** How dates, times or numbers are spelt, where the cells alone may not settle it. */
  format?: string;
  /** For text: the kind of value to fake. Without it, fake values follow the pattern of the real ones. */
  fake?: Fake;
  /** For text: the language of fake names and other words, such as "de" or "pt-BR". Without it, that of the real ones. */
  locale?: string;
  /** For text: values that this many people or more have are kept and modelled. Without it all are faked. */
  minCount?: number;
  /** The most characters that a fake value may have. */
  maxLength?: number;
  /**
   * For text: no two rows may share a value. A table's `unique` sets it for a column that it lists alone.
   * For an id: false if its values repeat, as the new ones then do.
   */
  unique?: boolean;
  /** In a unique key, values that differ only in case, accents or trailing spaces count as equal. */
  ignoreCase?: boolean;
  /** The value that every generated row has. */
  value?: string | number | boolean | null;
}

export const cellShape = z.union(
  [z.string(), z.number(), z.boolean(), z.null()],
  "expected text, a number, true, false or null",
);

/** What a column's database asks of its values, which stays whatever type the column is given. */
export function limitsOf({ maxLength, ignoreCase }: Partial<ColumnSchema> = {}): Partial<ColumnSchema> {
  return { ...(maxLength && { maxLength }), ...(ignoreCase && { ignoreCase }) };
}

/** Leaves room for the names of months and weekdays. */
export const LONGEST_FORMAT = 1000;

export const columnSchemaShape = z.strictObject({
  type: TYPE,
  nulls: z.array(z.string()),
  format: z.string().max(LONGEST_FORMAT).optional(),
  fake: z.enum(Object.keys(FAKES) as Fake[]).optional(),
  locale: chosenLocaleShape.optional(),
  minCount: z.int().min(1).optional(),
  maxLength: z.int().min(1).optional(),
  unique: z.boolean().optional(),
  ignoreCase: z.boolean().optional(),
  value: cellShape.optional(),
});
