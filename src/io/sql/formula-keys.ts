/**
 * Keys on generated columns, as indexes on the columns that those are computed from. That is how MySQL's users write a
 * partial index: UNIQUE (email, live), where `live` is IF(deleted_at IS NULL, 1, NULL).
 */
import { type EngineName, findNamed, type SqlColumn } from "./catalogue.js";
import { flatten, is, isIdentifier, print, type SqlToken, splitAtCommas, tokenize } from "./tokens.js";
import { readIndex } from "./translate.js";

const bare = (tokens: readonly SqlToken[]): readonly SqlToken[] =>
  tokens.length === 1 && is(tokens[0], "(") ? bare(tokens[0].items ?? []) : tokens;

/** The condition and the two outcomes of an IF, or of a CASE with one WHEN. */
function branchesOf(tokens: readonly SqlToken[]): (readonly SqlToken[])[] | undefined {
  if (tokens.length === 2 && is(tokens[0], "IF", "IIF")) return splitAtCommas(tokens[1].items ?? []);
  const [then, otherwise] = ["THEN", "ELSE"].map((keyword) => tokens.findIndex((token) => is(token, keyword)));
  const isSimple = is(tokens[0], "CASE") && is(tokens[1], "WHEN") && is(tokens.at(-1), "END");
  if (!isSimple || tokens.filter((token) => is(token, "THEN")).length > 1) return undefined;
  return [
    tokens.slice(2, then),
    tokens.slice(then + 1, otherwise),
    otherwise < 0 ? [] : tokens.slice(otherwise + 1, -1),
  ];
}

const isNull = (tokens: readonly SqlToken[] = []): boolean => tokens.length === 0 || is(bare(tokens)[0], "NULL");

/**
 * The body of an index, with formulas in place of the generated ones among `columns`. A term that is null unless a
 * condition holds adds that condition to the index's WHERE, and is dropped if it is otherwise a constant.
 */
export function indexOnFormulas(body: string, columns: readonly SqlColumn[], engine: EngineName): string {
  const { terms = [], rest = [] } = readIndex(body, engine) ?? {};
  if (rest.length > 0 && !is(rest[0], "WHERE")) return body;
  const conditions = rest.length > 0 ? [print(rest.slice(1))] : [];
  let isChanged = false;
  const parts = terms.flatMap((term) => {
    const formula = term.length === 1 && isIdentifier(term[0]) && findNamed(columns, term[0].text)?.generated;
    let value = bare((formula && tokenize(formula, engine)) || term);
    const [condition, then, otherwise] = branchesOf(value) ?? [];
    const isConditional = condition !== undefined && isNull(then) !== isNull(otherwise);
    if (!formula && !isConditional) return [print(term)];
    isChanged = true;
    if (isConditional) {
      const test = print(bare(condition));
      conditions.push(isNull(then) ? `NOT coalesce(${test}, false)` : test);
      value = bare(isNull(then) ? otherwise : then);
    }
    if (flatten(value).every((token) => !isIdentifier(token) || is(token, "TRUE", "FALSE"))) return [];
    return [value.length === 1 ? print(value) : `(${print(value)})`];
  });
  if (!isChanged || parts.length === 0) return body;
  const where = conditions.length === 1 ? conditions[0] : conditions.map((sql) => `(${sql})`).join(" AND ");
  return `(${parts.join(", ")})${where && ` WHERE ${where}`}`;
}
