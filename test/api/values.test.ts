import { expect, test } from "vitest";
import { fit } from "../../src/api/fit.js";
import { inspect } from "../../src/api/inspect.js";
import { Random } from "../../src/base/random.js";
import { share, times } from "../statistics.js";
import { textTable } from "../tables.js";

const random = new Random("visits");
const euros = new Intl.NumberFormat("de-DE", { style: "currency", currency: "EUR" });
const days = times(600, () => new Date(Date.UTC(2023, 0, 1 + random.below(360))));
const refunds = days.map(() => random.below(3) === 0);
const isWeekend = (day: Date): boolean => day.getUTCDay() % 6 === 0;
const visits = textTable({
  day: days.map((day) => day.toLocaleDateString("en-GB", { timeZone: "UTC" })),
  takings: days.map((day) => euros.format((isWeekend(day) ? 5000 : 1000) + 900 * random.uniform())),
  season: days.map((day) => (day.getUTCMonth() < 6 ? "first half" : "second half")),
  refunded: refunds.map((is) => (is ? `${10 + random.below(19)} Mar, 24` : null)),
  refund: refunds.map((is) => (is ? `${random.below(900)}%` : "n/a")),
  closed: days.map(() => null),
});

test("dates keep their ties to other columns, columns are null together, and an empty one stays empty", async () => {
  const schema = { columns: { closed: { type: "date" as const } } };
  const model = await fit(visits, { schema, seed: 1, threads: 1, preset: "fast", steps: 150 });
  const rows = (await model.sample({ rows: 400, seed: 1 })).toObjects();
  const dayIn = (cell: unknown): Date => new Date(String(cell).split("/").reverse().join("-"));
  expect(share(rows, ({ day, takings }) => isWeekend(dayIn(day)) === Number(takings) > 3000)).toBeGreaterThan(0.85);
  expect(share(rows, ({ day, season }) => dayIn(day).getUTCMonth() < 6 === (season === "first half"))).toBeGreaterThan(
    0.85,
  );
  expect(share(rows, ({ refunded, refund }) => (refunded === null) === (refund === null))).toBeGreaterThan(0.95);
  expect(rows.filter(({ closed }) => closed !== null)).toEqual([]);
});

test("the schema that inspect writes holds the formats, and gives itself back", async () => {
  const { schema, tables } = await inspect(visits);
  expect(tables[0].columns.map(({ format }) => format)).toEqual([
    "DD/MM/YYYY",
    "#.##0,00\u00a0€",
    undefined,
    "DD MMM, YY",
    "0%",
    undefined,
  ]);
  expect((await inspect(visits, { schema })).schema).toEqual(schema);
});

test("a column's decimal mark is settled by the table's other columns", async () => {
  const { tables } = await inspect(textTable({ count: ["1.234", "12"], rate: ["0,5", "1,25"] }));
  expect(tables[0].columns[0]).toMatchObject({ type: "integer", format: "#.##0" });
});
