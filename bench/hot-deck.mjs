// The hot deck, a baseline for completion: each new row copies the cells of a real row with similar relatives.
import { Random } from "../dist/base/random.js";

function groupBy(rows, keysOf) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of keysOf(row)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(row);
    }
  }
  return groups;
}

/** Ways to tell which rows are alike, best first. Each gives a row's keys, and rows with a key in common are alike. */
function likenesses(name, tables, schema) {
  const parents = schema[name].foreignKeys ?? [];
  const byParent = parents.map((key) => (row) => [row[key.columns]]);
  const byParentCells = parents.map(({ columns, references }) => {
    const { primaryKey } = schema[references];
    const cells = new Map(
      tables[references].map(({ [primaryKey]: id, ...rest }) => [String(id), JSON.stringify(rest)]),
    );
    return (row) => [cells.get(String(row[columns]))];
  });
  // Through link tables, the smallest first: films of one director, then films with an actor in common.
  const byFarSide = Object.entries(schema)
    .filter(([, { foreignKeys }]) => foreignKeys?.length === 2 && foreignKeys.some((key) => key.references === name))
    .sort(([a], [b]) => tables[a].length - tables[b].length)
    .map(([link, { foreignKeys }]) => {
      const [near, far] = foreignKeys[0].references === name ? foreignKeys : foreignKeys.toReversed();
      const links = groupBy(tables[link], (row) => [String(row[near.columns])]);
      return (row) => (links.get(String(row[schema[name].primaryKey])) ?? []).map((each) => each[far.columns]);
    });
  return [...byParent, ...byParentCells, ...byFarSide, () => ["any"]];
}

/** Takes completed tables as arrays of objects, and keeps only the keys of the rows after each table's real ones. */
export function hotDeck(tables, realCounts, schema, seed) {
  const random = new Random(seed, "hot deck");
  const pick = (values) => values[random.below(values.length)];
  const refilled = Object.entries(tables).map(([name, rows]) => {
    if (rows.length === realCounts[name]) return [name, rows];
    const real = rows.slice(0, realCounts[name]);
    const keys = [schema[name].primaryKey, ...(schema[name].foreignKeys ?? []).map((key) => key.columns)];
    const decks = likenesses(name, tables, schema).map((keysOf) => ({ keysOf, groups: groupBy(real, keysOf) }));
    const added = rows.slice(real.length).map((row) => {
      const found = decks.map(({ keysOf, groups }) =>
        keysOf(row)
          .map((key) => groups.get(key))
          .filter(Boolean),
      );
      const donor = pick(pick(found.find((groups) => groups.length > 0)));
      return { ...donor, ...Object.fromEntries(keys.map((key) => [key, row[key]])) };
    });
    return [name, [...real, ...added]];
  });
  return Object.fromEntries(refilled);
}
