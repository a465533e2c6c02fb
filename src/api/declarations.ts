/** Combining what a database says about its tables with what its user says. */
import type { Declaration } from "../schema/schema.js";

/** A schema corrects keys and columns' settings, and adds to the constraints that a target would enforce. */
export function mergeDeclaration(base: Declaration = {}, override: Declaration = {}): Declaration {
  const columns = new Map(base.columns);
  for (const [name, column] of override.columns ?? []) {
    const { maxLength } = columns.get(name) ?? {};
    columns.set(name, { ...(maxLength && { maxLength }), ...column });
  }
  const union = <Item>(a: readonly Item[], b: readonly Item[] = []): Item[] => [
    ...new Map([...a, ...b].map((item) => [JSON.stringify(item), item])).values(),
  ];
  return {
    ...base,
    ...override,
    ...(base.unique && { unique: union(base.unique, override.unique) }),
    ...(base.rules && { rules: union(base.rules, override.rules) }),
    columns,
  };
}

/** Keeps the foreign keys to some tables. The columns of any other keep to their real values, which are known to exist. */
export function withKeysTo(tables: readonly string[], declaration: Declaration): Declaration {
  const cut = declaration.foreignKeys?.filter(({ references }) => !tables.includes(references)) ?? [];
  if (cut.length === 0) return declaration;
  const columns = new Map(declaration.columns);
  for (const name of cut.flatMap((key) => key.columns)) columns.set(name, { type: "category" });
  return { ...declaration, foreignKeys: declaration.foreignKeys?.filter((key) => !cut.includes(key)), columns };
}
