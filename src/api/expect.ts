import { invalidOption } from "../base/error.js";
import { nearestNames, quote } from "../base/text.js";
import type { Declaration } from "../schema/schema.js";
import type { ParsedOptions } from "./options/parse.js";

/** The declarations with the child counts of `expect`: texts such as "order.customer_id=3", or counts by key. */
export function applyExpect(
  declarations: ReadonlyMap<string, Declaration>,
  expect: ParsedOptions["expect"] = [],
): Map<string, Declaration> {
  const texts =
    typeof expect === "string" || Array.isArray(expect)
      ? [expect].flat()
      : Object.entries(expect).map((entry) => entry.join("="));
  const copies = structuredClone(new Map(declarations));
  const keys = new Map(
    [...copies].flatMap(([name, table]) =>
      (table.foreignKeys ?? []).map((key) => [`${name}.${key.columns.join(",")}`, key]),
    ),
  );
  for (const text of texts.map(String)) {
    // Names may hold dots and equals signs, so the text is matched against the keys and not split.
    const [name, key] = [...keys].find(([candidate]) => text.startsWith(`${candidate}=`)) ?? [];
    const count = text.slice((name?.length ?? 0) + 1);
    if (!text.includes("=") || (key && count === "")) {
      throw invalidOption(
        `--expect ${quote(text)} has no count; write TABLE.KEY=COUNT, with a number or a column of the parent`,
      );
    }
    if (!key) {
      const wanted = text.slice(0, text.lastIndexOf("="));
      const remedy =
        keys.size > 0 ? nearestNames(wanted, [...keys.keys()]) : 'declare it under "foreignKeys" in the schema first';
      throw invalidOption(`--expect names the unknown foreign key ${quote(wanted)}; ${remedy}`);
    }
    key.expectedCount = /^-?[\d.]+(?:e\d+)?$/.test(count) && !Number.isNaN(Number(count)) ? Number(count) : count;
  }
  return copies;
}
