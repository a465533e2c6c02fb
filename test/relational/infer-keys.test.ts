import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { inferKeys } from "../../src/relational/infer-keys.js";
import { buildKeyGraph } from "../../src/relational/key-graph.js";
import { parseDeclarations } from "../../src/schema/parse.js";
import { Table } from "../../src/table/table.js";
import { uuid, word } from "../people.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";

const random = new Random("keys");
const upTo = (most: number): number => 1 + random.below(most);
const among = <T>(values: readonly T[]): T => values[random.below(values.length)];
/** Rows numbered from 1. */
const rows = <Row>(count: number, make: (id: number) => Row): Row[] => times(count, (i) => make(i + 1));
const above = (id: number): number | null => (id < 3 ? null : upTo(id - 1));
const tablesOf = (data: Record<string, object[]>) =>
  new Map(Object.entries(data).map(([name, objects]) => [name, Table.fromObjects(objects)]));

/** Each table's keys as `primary+key column>parent`. */
function keysOf(data: Record<string, object[]>, schema: object = {}, warnings: string[] = []) {
  const [tables, run] = [tablesOf(data), new Run()];
  const declarations = inferKeys(tables, parseDeclarations({ tables: schema }), run);
  buildKeyGraph(tables, declarations);
  expect(run.warnings).toEqual(warnings.map((warning) => expect.stringContaining(warning)));
  return Object.fromEntries(
    [...tables.keys()].map((name) => {
      const { primaryKey = ["-"], foreignKeys = [] } = declarations.get(name) ?? {};
      const references = foreignKeys.map(({ columns, references }) => `${columns.join("+")}>${references}`);
      return [name, [primaryKey.join("+"), ...references].join(" ")];
    }),
  );
}

test("keys named after their tables, beside roles and counts", () => {
  const codes = rows(40, () => word(random).toUpperCase());
  expect(
    keysOf({
      Customers: codes.map((CustomerID) => ({ CustomerID, Region: among(["N", "S"]) })),
      Employees: rows(9, (id) => ({ EmployeeID: id, ReportsTo: above(id), Extension: 100 + id })),
      Shippers: rows(3, (id) => ({ ShipperID: id, Name: word(random) })),
      Categories: rows(8, (id) => ({ CategoryID: id })),
      Products: rows(70, (id) => ({ ProductID: id, CategoryID: upTo(8), UnitsOnOrder: upTo(70), Rating: upTo(3) })),
      Orders: rows(200, (id) => ({
        OrderID: 10_000 + id,
        CustomerID: among(codes),
        SalesRepID: 2 + upTo(3),
        ShipVia: upTo(3),
        Products: upTo(9),
      })),
      "Order Details": rows(400, (id) => ({ OrderID: 10_001 + (id % 200), ProductID: 1 + (id % 70), Qty: upTo(70) })),
    }),
  ).toEqual({
    Customers: "CustomerID",
    Employees: "EmployeeID ReportsTo>Employees",
    Shippers: "ShipperID",
    Categories: "CategoryID",
    Products: "ProductID CategoryID>Categories",
    Orders: "OrderID CustomerID>Customers SalesRepID>Employees ShipVia>Shippers",
    "Order Details": "OrderID+ProductID OrderID>Orders ProductID>Products",
  });
});

test("qualified names, and tables that refer to each other", () => {
  expect(
    keysOf({
      language: rows(6, (id) => ({ language_id: id })),
      film: rows(100, (id) => ({ film_id: id, language_id: 1, original_language_id: null, length: upTo(100) })),
      film_text: rows(100, (id) => ({ film_id: id, title: word(random) })),
      film_language: rows(3, (id) => ({ film_id: id, language_id: 2 })),
      address: rows(30, (id) => ({ address_id: id, address: word(random), address2: null })),
      store: rows(2, (id) => ({ store_id: id, manager_staff_id: id, address_id: id })),
      staff: rows(2, (id) => ({ staff_id: id, address_id: 2 + id, store_id: id, active: 1 })),
      inventory: rows(300, (id) => ({ inventory_id: id, film_id: upTo(100), store_id: upTo(2) })),
    }),
  ).toEqual({
    language: "language_id",
    film: "film_id language_id>language original_language_id>language",
    film_text: "film_id film_id>film",
    film_language: "film_id+language_id film_id>film language_id>language",
    address: "address_id",
    store: "store_id manager_staff_id>staff address_id>address",
    staff: "staff_id address_id>address store_id>store",
    inventory: "inventory_id film_id>film store_id>store",
  });
});

test("prefixed columns, line numbers and a foreign key of two columns", () => {
  const offers = rows(200, (id) => ({ ps_partkey: 1 + (id % 50), ps_suppkey: 1 + (id % 19), ps_availqty: upTo(50) }));
  expect(
    keysOf({
      nation: rows(25, (id) => ({ n_nationkey: id - 1, n_name: word(random) })),
      part: rows(50, (id) => ({ p_partkey: id, p_size: upTo(50) })),
      supplier: rows(19, (id) => ({ s_suppkey: id, s_nationkey: random.below(25) })),
      customer: rows(30, (id) => ({ c_custkey: id, c_nationkey: random.below(25) })),
      partsupp: offers,
      orders: rows(100, (id) => ({ o_orderkey: 4 * id, o_custkey: upTo(30), o_shippriority: 0 })),
      lineitem: times(300, (i) => {
        const { ps_partkey: l_partkey, ps_suppkey: l_suppkey } = among(offers);
        return {
          l_orderkey: 4 + 4 * Math.floor(i / 3),
          l_partkey,
          l_suppkey,
          l_linenumber: 1 + (i % 3),
          l_qty: upTo(50),
        };
      }),
    }),
  ).toEqual({
    nation: "n_nationkey",
    part: "p_partkey",
    supplier: "s_suppkey s_nationkey>nation",
    customer: "c_custkey c_nationkey>nation",
    partsupp: "ps_partkey+ps_suppkey ps_partkey>part ps_suppkey>supplier",
    orders: "o_orderkey o_custkey>customer",
    lineitem: "l_orderkey+l_linenumber l_orderkey>orders l_partkey+l_suppkey>partsupp",
  });
});

test("every key called id, with keys to other systems and to several tables at once", () => {
  expect(
    keysOf({
      users: rows(100, (id) => ({ id, age: upTo(100), external_id: 101 - id, posts_count: upTo(9) })),
      statuses: rows(4, (id) => ({ id })),
      categories: rows(20, (id) => ({ id, parent_id: above(id), position: upTo(20) })),
      posts: rows(100, (id) => ({ id, author_id: upTo(90), category_id: upTo(20), status_id: upTo(4), tenant_id: 1 })),
      comments: rows(300, (id) => ({ id, post_id: upTo(130), created_by: upTo(50), score: upTo(4) })),
      likes: rows(200, (id) => ({
        id,
        user_id: upTo(100),
        likeable_type: among(["Post", "Comment"]),
        likeable_id: upTo(100),
      })),
      follows: rows(200, (id) => ({ follower_id: 1 + (id % 100), followee_id: 1 + (id % 99) })),
    }),
  ).toEqual({
    users: "id",
    statuses: "id",
    categories: "id parent_id>categories",
    posts: "id author_id>users category_id>categories status_id>statuses",
    comments: "id post_id>posts created_by>users",
    likes: "id user_id>users",
    follows: "follower_id+followee_id follower_id>users followee_id>users",
  });
});

test("values alone link codes and scattered numbers, but no lists of keys and no shared words", () => {
  const [ports, tokens, badges] = [
    rows(30, () => word(random)),
    rows(30, () => uuid(random)),
    rows(30, () => upTo(1e6)),
  ];
  expect(
    keysOf({
      harbours: ports.map((sign) => ({ sign, size: among(["big", "small"]) })),
      boats: tokens.map((id) => ({ id, harbours: among([among(ports), `${among(ports)},${among(ports)}`]) })),
      engines: tokens.slice(5).map((id) => ({ id, size: among(["big", "small"]) })),
      crew: badges.map((A1) => ({ A1, A2: upTo(9) })),
      seasons: rows(5, (id) => ({ year: 2000 + id, wind: upTo(9) })),
      trips: rows(90, (id) => ({
        year: 2000 + upTo(5),
        start: among(ports.slice(0, 3)),
        end: id % 20 ? among(ports) : "lost",
        skipper: among(badges),
      })),
    }),
  ).toEqual({
    harbours: "sign",
    boats: "id",
    engines: "id id>boats",
    crew: "A1",
    seasons: "-",
    trips: "- start>harbours end>harbours skipper>crew",
  });
});

test("abbreviations, a code beside an id, and keys that are spelt as decimals", () => {
  const codes = ["DE", "FR", "NA", "US"];
  expect(
    keysOf({
      tbl_countries: codes.map((code, id) => ({ id, code })),
      tbl_departments: rows(5, (id) => ({ deptno: 10 * id, country_code: among(codes) })),
      tbl_employees: rows(20, (id) => ({
        empno: id,
        mgr: above(id),
        dept_no: `${10 * upTo(5)}.0`,
        bonus: 10 * upTo(5),
      })),
    }),
  ).toEqual({
    tbl_countries: "code",
    tbl_departments: "deptno country_code>tbl_countries",
    tbl_employees: "empno mgr>tbl_employees dept_no>tbl_departments",
  });
});

test("keys that lead with id, and numbers that span a table's ids under the name of another thing", () => {
  expect(
    keysOf({
      equipo: rows(20, (id) => ({ id_equipo: id })),
      partido: rows(300, (id) => ({ id_partido: id, id_equipo: upTo(20) })),
      finals: rows(200, (id) => ({ id, winner_id: upTo(20), stadium_id: upTo(20) })),
    }),
  ).toEqual({ equipo: "id_equipo", partido: "id_partido id_equipo>equipo", finals: "id winner_id>equipo" });
});

test("years, counts and ranks are no keys, whatever table their names recall", () => {
  expect(
    keysOf({
      trip: rows(3000, (id) => ({ trip_id: id, model_id: upTo(2500), driver_id: upTo(400) })),
      model: rows(2500, (id) => ({ model_id: id })),
      driver: rows(400, (id) => ({
        driver_id: id,
        model_year: 2010 + upTo(12),
        trip_limit: upTo(6),
        first_trip: 2000 + upTo(20),
        num_trip: upTo(30),
        trip_no: upTo(4),
        previous: random.below(4),
      })),
    }),
  ).toEqual({ trip: "trip_id model_id>model driver_id>driver", model: "model_id", driver: "driver_id" });
});

test("a key to a few rows of a large table is still a key", () => {
  const data = {
    users: rows(2000, (id) => ({ id })),
    notes: rows(300, (id) => ({ id, user_id: upTo(4), created_by: upTo(3) })),
  };
  expect(keysOf(data).notes).toBe("id user_id>users created_by>users");
});

const shop = {
  shops: rows(30, (id) => ({ id, serial: 500 + id })),
  sales: rows(60, (id) => ({ id, shop_id: upTo(30), origin: 500 + upTo(9) })),
};

test("what is declared stays, and a list of foreign keys is complete", () => {
  const foreignKeys = [{ columns: "origin", references: "shops" }];
  expect(keysOf(shop, { shops: { primaryKey: "serial" }, sales: { foreignKeys } })).toEqual({
    shops: "serial",
    sales: "id origin>shops",
  });
  expect(keysOf(shop, { sales: { foreignKeys: [] } })).toEqual({ shops: "id", sales: "id" });
  expect(keysOf(shop, { sales: { columns: { shop_id: { type: "ignore" } } } }).sales).toBe("id");
});

test("a key that fits two parents alike is warned of", () => {
  const kinds = rows(4, (id) => ({ id }));
  const data = { card_types: kinds, fee_types: kinds, sales: rows(40, (id) => ({ id, type_id: upTo(4) })) };
  keysOf(data, {}, ['refer to table "card_types", but fits "fee_types" as well']);
});

test("a parent's key that occurs twice is an error, rather than no key", () => {
  expect(() => keysOf({ ...shop, shops: [...shop.shops, shop.shops[6]] })).toThrow(
    expect.objectContaining(failure("invalid_data", /table "shops", column "id".*same primary key "7"/)),
  );
});
