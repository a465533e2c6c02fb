import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { buildCodec, encodeAll, fitCodecs } from "../../src/codec/codecs.js";
import { findDependents } from "../../src/codec/dependence.js";
import { oversample, type Row, synthesize, Table } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { cellAt } from "../../src/table/column.js";
import { mean, times } from "../statistics.js";

const typed = (rows: object[]) => applySchema(Table.fromObjects(rows));

function places(count: number, cities: number): Row[] {
  const random = new Random("places");
  return times(count, () => {
    const city = random.below(cities);
    return {
      country: `land ${city % 7}`,
      town: `town ${city}`,
      rank: 3 * city,
      coin: random.below(2),
      rare: random.uniform() < 0.005,
    };
  });
}

test("determined columns are found, and chance agreement is not", () => {
  expect(findDependents(typed(places(2000, 40)).columns)).toEqual(new Map([[1, [2, 0]]]));
  expect(findDependents(typed(places(12, 4)).columns).size).toBe(0);
});

test("exceptions and nulls beside a determining column survive a round trip", () => {
  const rows = places(3000, 60).map(({ country, town }, row) => ({
    country: row === 2999 ? "elsewhere" : country,
    town: row % 10 === 0 ? null : town,
  }));
  const table = typed(rows);
  const codecs = Array.from(fitCodecs(table), buildCodec);
  expect(codecs.map(({ columns }) => columns)).toEqual([[1, 0]]);
  const draws = encodeAll(codecs, table.columns).map((part) =>
    Float32Array.from(part.kind === "code" ? part.codes : []),
  );
  const [town, country] = codecs[0].decode(draws, rows.length);
  expect(rows.map((_, row) => ({ country: cellAt(country, row), town: cellAt(town, row) }))).toEqual(rows);
});

test.each([40, 600])(
  "with %i towns, every generated row is consistent, also when the label is determined",
  async (towns) => {
    const rows = places(9000, towns).filter(({ country }, row) => country !== "land 0" || row % 3 > 0);
    const real = new Set(rows.map(({ country, town, rank }) => `${country} ${town} ${rank}`));
    const options = { preset: "fast", steps: 5, seed: 1, minCount: 1 } as const;
    const made = (await synthesize(rows, { ...options, rows: 500 })).toObjects();
    const added = (await oversample(rows, { ...options, label: "country", onlyNew: true })).toObjects();
    expect([...made, ...added].filter(({ country, town, rank }) => !real.has(`${country} ${town} ${rank}`))).toEqual(
      [],
    );
    expect(new Set(added.filter(({ country }) => country === "land 0").map(({ town }) => town)).size).toBeGreaterThan(
      4,
    );
  },
);

test("10,000 levels keep their dependence on another column", async () => {
  const random = new Random("products");
  const worth = times(10_000, () => random.normal());
  const rows = times(60_000, (row) => ({
    product: `item ${row % 10_000}`,
    price: worth[row % 10_000] + 0.2 * random.normal(),
  }));
  const schema = { columns: { product: { type: "category" } } } as const;
  const made = (await synthesize(rows, { preset: "fast", steps: 250, seed: 1, rows: 2000, schema })).toObjects();
  // With no dependence the mean squared gap is 2, and in real rows it is 0.04.
  expect(
    mean(made.map(({ product, price }) => (Number(price) - worth[Number(String(product).slice(5))]) ** 2)),
  ).toBeLessThan(0.3);
  expect(new Set(made.map(({ product }) => product)).size).toBeGreaterThan(1600);
});

test("towns that are kept stay in their country when the rare ones are faked", async () => {
  const rows = places(3000, 500).map(({ country, town }) => ({ country, town }));
  const countries = new Map(rows.map(({ country, town }) => [town, country]));
  const made = (await synthesize(rows, { preset: "fast", steps: 5, seed: 1 })).toObjects();
  const kept = made.filter(({ town }) => countries.has(town));
  expect(kept.length / made.length).toSatisfy((share) => share > 0.6 && share < 0.95);
  expect(kept.filter(({ country, town }) => countries.get(town) !== country)).toEqual([]);
});
