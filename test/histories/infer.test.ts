import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type InspectOptions, inspect, type Row } from "../../src/index.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { dayOf, visits } from "./support.js";

const random = new Random("infer histories");
const real = visits(80);
const byDay = (rows: Row[], name = "day"): Row[] =>
  rows.toSorted((a, b) => String(a[name]).localeCompare(String(b[name])));
const historyOf = async (rows: Row[], options?: InspectOptions) => (await inspect(rows, options)).tables[0].history;

/** Daily readings that drift, of so many things with some name, listed by day. */
function panel(name: string, count: number, id = (i: number): string | number => 11 + i): Row[] {
  const own = (i: number): Row[] => {
    let level = 100 * random.uniform();
    return times(40, (day) => {
      level += 3 * random.normal();
      return { [name]: id(i), day: dayOf(day), level: Math.round(level) };
    });
  };
  return byDay(times(count, own).flat());
}

/** Rows at random times, each with one of 40 codes, which has a price of its own. */
function sales(name: string, code = (i: number): string | number => 100 + i): Row[] {
  const sale = (which: number): Row => ({
    [name]: code(which),
    price: 3 + ((which * 7) % 31),
    day: dayOf(random.below(700)),
    quantity: 1 + random.below(9),
  });
  return byDay(times(1200, () => sale(random.below(40))));
}

describe("one table", () => {
  test.each<[string, Row[], string, string | undefined]>([
    ["visits by patient", real, "patient_id", "seen"],
    ["visits by day", byDay(real, "seen"), "patient_id", "seen"],
    [
      "visits whose patient's email is sometimes missing",
      real.map((row, i) => ({ ...row, email: i % 9 ? `p${row.patient_id}@clinic.org` : null })),
      "patient_id",
      "seen",
    ],
    ["a few sensors", panel("sensor", 4), "sensor", "day"],
    ["tickers", panel("ticker", 5, (i) => ["AB", "CDE", "F", "GH", "IJK"][i]), "ticker", "day"],
    ["a panel of products", panel("product_id", 25), "product_id", "day"],
    ["a panel whose id has a name that says nothing", panel("qx", 25), "qx", "day"],
    ["purchases of customers", sales("customer_id"), "customer_id", "day"],
    [
      "the lines of orders",
      real.map(({ patient_id, sex, pressure }) => ({ order_no: patient_id, sex, pressure })),
      "order_no",
      undefined,
    ],
  ])("%s are histories or groups", async (_, rows, entity, order) => {
    const history = await historyOf(rows);
    expect(history && [history.entity, history.order]).toEqual([[entity], order]);
  });

  test.each<[string, Row[]]>([
    ...["product_id", "product_code", "store_id", "district_id", "doctor_id", "zip", "flight_number"].map(
      (name): [string, Row[]] => [name, sales(name)],
    ),
    ["sku", sales("sku", (i) => `K-${4000 + i}`)],
    ["named stores", panel("store", 3, (i) => ["Leeds", "York", "Hull"][i])],
    ["teams", times(240, (i) => ({ team_id: 1 + (i % 50), age: 20 + random.below(40) }))],
  ])("%s is a code of things, and no entity", async (_, rows) => {
    expect(await historyOf(rows)).toBeUndefined();
  });

  test("options and schemas declare and switch off, and the written schema says the same", async () => {
    const declared = await historyOf(sales("product_id"), { entity: "product_id" });
    expect(declared).toEqual({ entity: ["product_id"], order: "day", entities: 40, constant: ["price"] });
    expect(await historyOf(real, { order: "pressure" })).toMatchObject({ entity: ["patient_id"], order: "pressure" });
    expect(await historyOf(real, { entity: "sex,ward" })).toMatchObject({ entities: 6 });
    expect(await historyOf(real, { histories: false })).toBe(false);
    expect(await historyOf(real, { schema: { tables: { visits: { history: false } } } })).toBe(false);
    const { schema, tables } = await inspect(real);
    expect(tables[0].history).toEqual({ ...(await historyOf(real, { schema })), evidence: expect.anything() });
  });

  test.each<[InspectOptions, string, RegExp]>([
    [{ order: "ward" }, "invalid_schema", /"ward" cannot order a history, since it is of type category/],
    [{ entity: "patient_id", order: "patient_id" }, "invalid_schema", /part of the entity/],
    [{ entity: "patient" }, "invalid_option", /--entity names the unknown column "patient"/],
    [{ order: "seen,pressure" }, "invalid_option", /takes one/],
  ])("%j is refused", async (options, code, message) => {
    await expect(inspect(real, options)).rejects.toMatchObject(failure(code, message));
  });
});

describe("a child table", () => {
  const things = times(25, (i) => ({ id: 11 + i, size: random.below(90) }));
  const foreignKeys = [{ columns: "thing_id", references: "things" }];
  const schema = { tables: { things: { primaryKey: "id" }, events: { foreignKeys } } };
  const childOf = async (events: Row[], options?: InspectOptions) =>
    (await inspect({ things, events }, { schema, ...options })).tables[1].history;
  const unrelated = sales("thing_id", (i) => 11 + (i % 25)).map(({ price: _, ...row }) => row);

  test("holds histories if its rows show it, or if that is declared", async () => {
    const history = { entity: ["thing_id"], order: "day", entities: 25 };
    expect(await childOf(panel("thing_id", 25))).toMatchObject(history);
    expect(await childOf(unrelated)).toBeUndefined();
    expect(await childOf(unrelated, { entity: "events.thing_id" })).toEqual(history);
    await expect(childOf(unrelated, { entity: "events.quantity" })).rejects.toThrow(/must be a foreign key/);
  });

  /** Two rows for each of 60 parents, at times that show nothing. `cells` are those of both, given the days. */
  async function evidenceIn(cells: (first: number, second: number) => Row[]) {
    const events = times(60, (id) => {
      const days = times(2, () => random.below(700)).sort((a, b) => a - b);
      return cells(days[0], days[1]).map((row, i) => ({ thing_id: id, day: dayOf(days[i]), ...row }));
    }).flat();
    const { tables } = await inspect({ things: times(60, (id) => ({ id, size: id % 7 })), events }, { schema });
    return String((tables[1].history || undefined)?.evidence);
  }
  const [amount, port] = [(): number => random.below(900) - 450, (): string => `port ${"ABCDEFGH"[random.below(8)]}`];

  test.each<[RegExp, Parameters<typeof evidenceIn>[0]]>([
    [/never overlap/, (_, second) => [{ until: dayOf(second) }, { until: dayOf(second + random.below(400)) }]],
    [
      /"total" changes by "paid"/,
      () => [amount(), amount()].map((paid, i, all) => ({ paid, total: paid + i * all[0] })),
    ],
    [/"km" never falls/, () => [amount(), amount()].sort((a, b) => a - b).map((km) => ({ km }))],
    [
      /"from" is the "to"/,
      () =>
        [port()].flatMap((via) => [
          { from: port(), to: via },
          { from: via, to: port() },
        ]),
    ],
    [/^undefined$/, (...days) => days.map((day) => ({ until: dayOf(day), km: 3 * day, paid: amount() }))],
  ])("short histories show by an exact tie, unless time alone explains it: %s", async (expected, cells) => {
    expect(await evidenceIn(cells)).toMatch(expected);
  });
});
