/** `--strict`: every column that may be sensitive must have its type in the schema. */

import { invalidSchema } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { FAKES } from "../table/column-schema.js";
import { anyWord, namesBirth, namesSecret, wordsOf } from "../table/inference/column-name.js";
import type { Inference } from "../table/inference/infer.js";
import { namingOf } from "./id-names.js";

/** What is modelled like any other column, though it helps to find a person or is protected by law. */
const SENSITIVE_NAME =
  anyWord(`zip zip_code post_code postal_code plz lat latitude lon lng longitude gps geohash coordinates
  address street name username e_mail phone ssn passport salary wage diagnosis icd disease hiv disability pregnan(?:t|cy)
  medication religion ethnicity race sexual political union_member criminal convictions? biometrics? fingerprint genotype`);
const MOST_NAMED = 10;

/** Why a column may be sensitive, if it may. */
export function findSensitivity(name: string, { schema, warning }: Inference): string | undefined {
  if (schema.type === "id") return "ids";
  if (schema.type === "text") return schema.fake ? FAKES[schema.fake] : "free text or rare codes";
  if (warning?.code === "identifying_values_kept") return "values that may identify someone";
  if (schema.type === "boolean") return undefined;
  const { subject, mark } = namingOf(name);
  const words = wordsOf(name).replace(/(?<=.) name$/, "");
  const isPersonal = mark !== undefined && (subject === "person" || subject === "staff");
  return isPersonal || namesBirth(name) || namesSecret(name) || SENSITIVE_NAME.test(words) ? "by its name" : undefined;
}

export interface InferredTable {
  /** Absent for a table on its own. */
  readonly name?: string;
  readonly columnNames: readonly string[];
  readonly inferences: readonly Inference[];
}

export function refuseUnsettled(tables: readonly InferredTable[]): void {
  const open = tables.flatMap(({ name, columnNames, inferences }) =>
    inferences.flatMap(({ unsettled }, position) =>
      unsettled
        ? `${quote(name === undefined ? columnNames[position] : `${name}.${columnNames[position]}`)} (${unsettled})`
        : [],
    ),
  );
  if (open.length === 0) return;
  const list =
    open.slice(0, MOST_NAMED).join(", ") + (open.length > MOST_NAMED ? ` and ${open.length - MOST_NAMED} more` : "");
  throw invalidSchema(
    `--strict found ${counted(open.length, "column")} that may be sensitive and that no schema settles: ${list}; ` +
      'give each a "type" in a schema, which "relddpm inspect -o" starts for you',
  );
}
