import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { buildCodecs, fitCodecs, fitTableCodecs, tableCodecsShape } from "../../src/codec/codecs.js";
import { drawConditions } from "../../src/codec/conditions.js";
import { evaluate, fit, impute, inspect, type Model, type Row, sample, Table } from "../../src/index.js";
import { conceal } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import { hideRare } from "../../src/pii/rare.js";
import { type Cells, cellAt } from "../../src/table/column.js";
import { placeNaming } from "../../src/table/inference/place-names.js";
import { correlation, share, times } from "../statistics.js";
import { scratchFolder } from "../support.js";

const typed = (rows: object[]) => applySchema(Table.fromObjects(rows));
const round = (value: number): number => Number(value.toFixed(5));

const TOWNS = [
  { town: "Alder", country: "North", lat: 52.5, lon: 13.4 },
  { town: "Birch", country: "North", lat: 52.5, lon: -1.9 },
  { town: "Cedar", country: "South", lat: -33.9, lon: 18.4 },
  { town: "Dogwood", country: "South", lat: -16.8, lon: 179.95 },
];
const RADIUS = 0.1;
/** A cell is at most 1/16° wide, so a point lies at most so far beyond the real ones. */
const REACH = RADIUS + 1 / 16;

const eastOf = (lon: number, centre: number): number => ((lon - centre + 540) % 360) - 180;
const townAt = ({ lat, lon }: Row) =>
  TOWNS.find((each) => Math.abs(Number(lat) - each.lat) <= REACH && Math.abs(eastOf(Number(lon), each.lon)) <= REACH);

/** Rent rises towards the north of each town. */
function shops(count: number): Row[] {
  const random = new Random("shops");
  return times(count, (row) => {
    const { town, country, lat, lon } = TOWNS[row % TOWNS.length];
    const [north, east] = [2 * random.uniform() - 1, 2 * random.uniform() - 1];
    return {
      zip: 10_000 * (1 + (row % TOWNS.length)) + random.below(12),
      town,
      country,
      lat: round(lat + RADIUS * north),
      lon: round(eastOf(lon + RADIUS * east, 0)),
      rent: Math.round(1000 + 400 * north + 100 * random.uniform()),
    };
  });
}

/** Fits the codecs of a table, passes them through a model file, and decodes uniform draws. */
async function decodeNoise(table, count = 4000) {
  const fitted = await fitTableCodecs(conceal(table), undefined, [], {}, new Run());
  const specs = tableCodecsShape.parse(JSON.parse(JSON.stringify(fitted)));
  const random = new Random("noise");
  const columns: Cells[] = [];
  for (const codec of buildCodecs(specs)) {
    const draws = codec.parts.map((part) =>
      new Float32Array(count).map(() => (part.kind === "rank" ? random.uniform() : random.below(part.counts.length))),
    );
    const decoded = codec.decode(
      draws,
      count,
      codec.conditions?.map((at) => columns[at]),
    );
    for (const [i, position] of codec.columns.entries()) columns[position] = decoded[i];
  }
  const rows = times(count, (row) =>
    Object.fromEntries(table.columnNames.map((name, at) => [name, cellAt(columns[at], row)])),
  );
  return { specs, rows };
}

test.each([
  ["pickup_lat", "latitude", "pickup"],
  ["PickupLongitude", "longitude", "pickup"],
  ["lng2", "longitude", "2"],
  ["Längengrad", "longitude", ""],
  ["BillingPostalCode", "postalCode", "billing"],
  ["country_code", "country", ""],
  ["Country/Region", "region", ""],
  ["seller_zip_code_prefix", "postalCode", "seller"],
  ["城市", "town", ""],
])("%s names a %s", (name, role, qualifier) => {
  expect(placeNaming(name)).toMatchObject({ role, qualifier, isNoun: true });
});

test("any draw is a point in its town, on either side of the date line, and the model holds no real point", async () => {
  const real = shops(1200);
  const { specs, rows } = await decodeNoise(typed(real));
  expect(rows.filter((row) => townAt(row)?.town !== row.town)).toEqual([]);
  const pairs = new Set(real.map(({ zip, town, country }) => `${zip} ${town} ${country}`));
  expect(rows.filter(({ zip, town, country }) => !pairs.has(`${zip} ${town} ${country}`))).toEqual([]);
  expect(rows.every(({ lon }) => Math.abs(Number(lon)) <= 180)).toBe(true);
  expect(new Set(rows.filter(({ town }) => town === "Dogwood").map(({ lon }) => Math.sign(Number(lon)))).size).toBe(2);
  const { cells } = specs.find(({ kind }) => kind === "latitude");
  expect(cells.filter(([south, north, west, east]) => south === north && west === east)).toEqual([]);
});

test("without a town, points stay in their clusters at the real shares, and unknown ones keep their value", async () => {
  const real = shops(1000).map(({ lat, lon }, row) =>
    row % 50 === 0 ? { lat: 0, lon: 0 } : row === 1 ? { lat: 999, lon: -999 } : { lat, lon },
  );
  const { rows } = await decodeNoise(typed(real), 20_000);
  const kindOf = (row: Row): string => townAt(row)?.town ?? `${row.lat} ${row.lon}`;
  expect(new Set(rows.map(kindOf))).toEqual(new Set(real.map(kindOf)));
  for (const kind of new Set(real.map(kindOf))) {
    const expected = share(real, (row) => kindOf(row) === kind);
    const error = Math.abs(share(rows, (row) => kindOf(row) === kind) - expected);
    expect(error).toBeLessThan(4 * Math.sqrt(expected / rows.length));
  }
});

test("a point is found under joined names, beside huge values for the unknown and one absurd value", async () => {
  const real = shops(600).map(({ lat, lon }, row) =>
    row % 20 === 0 ? { RECLAT: 99_999_999, RECLONG: 99_999_999 } : { RECLAT: row === 1 ? 1e300 : lat, RECLONG: lon },
  );
  const { rows } = await decodeNoise(typed(real));
  const unknown = rows.filter(({ RECLAT: lat, RECLONG: lon }) => !townAt({ lat, lon }));
  expect(new Set(unknown.map((row) => String(Object.values(row))))).toEqual(new Set(["99999999,99999999"]));
  expect(unknown.length / rows.length).toBeCloseTo(1 / 20, 1.5);
});

test("levels of one place join whatever the rest of their names, and those of another place stay apart", () => {
  const random = new Random("levels");
  const table = typed(
    times(900, () => {
      const town = random.below(24);
      return {
        // Four names are those of two towns each.
        store_city: `${String.fromCharCode(65 + (town % 20))}ton`,
        state: `state ${town % 7}`,
        supplier_country: `land ${random.below(3)}`,
      };
    }),
  );
  expect(buildCodecs([...fitCodecs(table)]).map(({ columns }) => columns)).toEqual([[2], [0, 1]]);
});

test("a town that is drawn for a point is not the missing one, where a value is wanted", async () => {
  const table = typed(shops(400).map(({ town, lat, lon }, row) => ({ town: row % 3 ? town : null, lat, lon })));
  const codecs = buildCodecs((await decodeNoise(table, 1)).specs);
  const isOpen = (row: number, at: number): boolean => cellAt(table.columns[at], row) === null;
  const [towns] = drawConditions(codecs, table.columns, isOpen, (_, cell) => cell !== null).columns;
  expect(times(400, (row) => cellAt(towns, row))).toEqual(shops(400).map(({ town }) => town));
});

test("one person's many rows make no site, and hidden rare values leave no cell of few people", async () => {
  const home = { lat: 40.12345, lon: 5.54321 };
  const real = [
    ...shops(600).map(({ lat, lon }, row) => ({ customer_id: `c${row}`, lat, lon })),
    ...times(30, () => ({ customer_id: "c", ...home })),
  ];
  const table = typed(real);
  const atHome = ({ lat, lon }: Row): boolean => Math.hypot(Number(lat) - home.lat, Number(lon) - home.lon) < 0.1;
  const near = (await decodeNoise(table)).rows.filter(atHome);
  expect(near.length).toBeGreaterThan(100);
  expect(near.filter(({ lat, lon }) => lat === home.lat && lon === home.lon)).toEqual([]);
  const hidden = table.columns.map((column) => hideRare(column, { least: 5, isConstrained: false, owner: "" }));
  expect((await decodeNoise(new Table(hidden))).rows.filter((row) => !townAt(row))).toEqual([]);
});

test("coordinates within one cell, and an absurd number, each get a warning", async () => {
  const rows = shops(200).map(({ lat, lon, rent }, row) => ({
    location: `(${lat}, ${lon})`,
    rent: row === 7 ? 1e308 : Number(rent) + 0.5,
    price: row === 7 ? 1e6 : rent,
  }));
  const warnings: string[] = [];
  await inspect(rows, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([
    expect.stringContaining('"location" holds coordinates within one cell'),
    expect.stringContaining('"rent" has 1 value over a million'),
  ]);
});

test("a few sites stay as they are", async () => {
  const { rows } = await decodeNoise(typed(times(80, (row) => ({ lat: TOWNS[row % 4].lat, lon: TOWNS[row % 4].lon }))));
  expect(new Set(rows.map(({ lat, lon }) => `${lat} ${lon}`))).toEqual(
    new Set(TOWNS.map(({ lat, lon }) => `${lat} ${lon}`)),
  );
});

test("towns and codes that hardly repeat form a hierarchy, which an order's state does not join", () => {
  const random = new Random("sparse");
  const table = typed(
    times(600, () => {
      const code = random.below(500);
      const town = `${String.fromCharCode(65 + (code % 26), 97 + Math.floor(code / 26))}ville`;
      return {
        plz: String(1000 + code).padStart(5, "0"),
        town,
        country: `land ${code % 5}`,
        state: random.below(2) ? "open" : "paid",
      };
    }),
  );
  expect(table.columns.map(({ schema }) => schema.type)).toEqual(times(4, () => "category"));
  const joined = buildCodecs([...fitCodecs(table)]).map(({ columns }) => columns);
  expect(joined).toEqual([[3], [0, 1, 2]]);
});

test("a model file whose point refers to a missing place is refused", async () => {
  const { specs } = await decodeNoise(typed(shops(200)), 1);
  const changed = (change: object) => specs.map((spec) => (spec.kind === "latitude" ? { ...spec, ...change } : spec));
  for (const broken of [changed({ place: 9 }), changed({ cells: [[1, 2, 3, 4, 1, 9999]] }), specs.slice(0, -1)])
    expect(tableCodecsShape.safeParse(broken).success).toBe(false);
});

describe("a trained model", () => {
  const real = shops(800);
  let model: Model;
  beforeAll(async () => {
    model = await fit(real, { preset: "fast", steps: 150, seed: 1 });
  });
  const strays = (rows: Row[]): Row[] => rows.filter((row) => townAt(row)?.town !== row.town);

  test("learns what depends on the place within a town, and its report maps both sides", async () => {
    const synthetic = await sample(model, { rows: 600, seed: 1 });
    const rows = synthetic.toObjects();
    expect(strays(rows)).toEqual([]);
    const north = rows.map((row) => Number(row.lat) - Number(townAt(row)?.lat));
    expect(
      correlation(
        north,
        rows.map(({ rent }) => Number(rent)),
      ),
    ).toBeGreaterThan(0.5);
    const html = join(scratchFolder(), "report.html");
    await evaluate(real, synthetic, { html, seed: 1 });
    expect(readFileSync(html, "utf8").match(/Map of the \w+ points/g)).toHaveLength(2);
  });

  test.each(["town = 'Cedar'", "lat > 52.55", "lon < 0", "zip >= 30000 AND zip < 40000", "zip = 20003"])(
    "meets %s",
    async (where) => {
      expect(strays((await sample(model, { rows: 100, where, seed: 1 })).toObjects())).toEqual([]);
    },
  );

  test.each([["lat", "lon"], ["lat"], ["lon"], ["town"], ["lat", "country"]].map((names) => [names]))(
    "fits rows to a given %s",
    async (names) => {
      const given = real.slice(0, 60).map((row) => Object.fromEntries(names.map((name) => [name, row[name]])));
      const rows = (await sample(model, { given, seed: 1 })).toObjects();
      expect(rows).toMatchObject(given);
      expect(strays(rows)).toEqual([]);
    },
  );

  test.each([false, true])("imputes points and towns, with bestGuess %s", async (bestGuess) => {
    const gaps = [{ lat: null, lon: null }, { lon: null }, { lat: null }, { zip: null, town: null, country: null }];
    const data = real.slice(0, 48).map((row, i) => ({ ...row, ...gaps[Math.floor(i / 12)] }));
    expect(strays((await impute(data, { model, bestGuess, seed: 1 })).toObjects())).toEqual([]);
  });
});
