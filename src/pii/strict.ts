/** `--strict`: every column that may be sensitive must have its type in the schema. */

import { invalidSchema } from "../base/error.js";
import type { Warning } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Declaration } from "../schema/schema.js";
import { UNREAD_KEY } from "../schema/unread-key.js";
import { FAKES } from "../table/column-schema.js";
import { anyWord, namesBirth, namesSecret, wordsOf } from "../table/inference/column-name.js";
import { namesPersonId } from "../table/inference/id-names.js";
import type { TypedColumn } from "../table/typed.js";
import { holdsJson } from "./nested.js";

/** What is modelled like any other column, though it helps to find a person or is protected by law. */
const SENSITIVE_NAME =
  anyWord(`zip zip_code post_code postal_code plz lat latitude lon lng longitude gps geohash coordinates
  address street name username e_mail phone ssn passport salary wage diagnosis icd disease hiv disability pregnan(?:t|cy)
  medication religion ethnicity race sexual political union_member criminal convictions? biometrics? fingerprint genotype`);
const MOST_NAMED = 30;

/** Why a column may be sensitive, if it may. */
function findSensitivity({ name, schema, cells }: TypedColumn, isDoubtful: boolean): string | undefined {
  if (schema.type === "id") return "ids";
  if (schema.type === "text" && !schema.fake && cells.some(holdsJson)) return "JSON";
  if (schema.type === "text") return schema.fake ? FAKES[schema.fake] : "free text or rare codes";
  if (isDoubtful) return "values that may identify someone";
  if (schema.type === "boolean" && !/hiv|pregnan|disab/i.test(name)) return undefined;
  const words = wordsOf(name).replace(/(?<=.) name$/, "");
  return namesPersonId(name) || namesBirth(name) || namesSecret(name) || SENSITIVE_NAME.test(words)
    ? "by its name"
    : undefined;
}

export interface DeclaredColumns {
  /** Absent for a table on its own. */
  readonly name?: string;
  readonly columns: readonly TypedColumn[];
  readonly declaration?: Declaration;
}

/** Keys need no type, since they are always new. `doubts` are the warnings of the inference. */
export function refuseUnsettled(tables: readonly DeclaredColumns[], doubts: readonly Warning[]): void {
  const open = tables.flatMap(
    ({ name, columns, declaration: { primaryKey = [], foreignKeys = [], ...declared } = {} }) => {
      const keys = [...(primaryKey.length === 1 ? primaryKey : []), ...foreignKeys.flatMap((key) => key.columns)];
      return columns.flatMap((column) => {
        const own = declared.columns?.get(column.name);
        if (keys.includes(column.name) || (own !== UNREAD_KEY && (own?.type || own?.fake))) return [];
        const isDoubtful = doubts.some(
          (doubt) => doubt.code === "identifying_values_kept" && doubt.table === name && doubt.column === column.name,
        );
        const reason = findSensitivity(column, isDoubtful);
        return reason ? `${quote(name === undefined ? column.name : `${name}.${column.name}`)} (${reason})` : [];
      });
    },
  );
  if (open.length === 0) return;
  const list =
    open.slice(0, MOST_NAMED).join(", ") + (open.length > MOST_NAMED ? ` and ${open.length - MOST_NAMED} more` : "");
  throw invalidSchema(
    `--strict found ${counted(open.length, "column")} that may be sensitive and that no schema settles: ${list}; ` +
      'give each a "type" in a schema, which "relddpm inspect -o" starts for you',
  );
}
