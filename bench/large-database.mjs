// Fits a made-up shop in PostgreSQL that is too large to hold, and compares a small output of the model with the whole.
// usage: node bench/large-database.mjs <URL of an empty database> [--rows 10000000] [--steps N] [--threads N] [--out out]
// A database that an earlier run has filled is used again.
import { join } from "node:path";
import pg from "pg";
import { read } from "../dist/index.js";
import { printTable, readArguments, relddpm } from "./support.mjs";

const { data: url, out, ...options } = readArguments({ rows: "10000000", steps: "", threads: "" });
const items = Number(options.rows);
const [orders, users, products] = [items / 4, items / 40, 5000].map(Math.round);

/** A fixed pseudo-random number from 0 to 1. */
const uniform = (sql) => `((hashint8(${sql}) & 1048575) / 1048576.0)`;
const SHOP = `
  CREATE UNLOGGED TABLE users AS SELECT i AS id, 'user' || i || '@shop.test' AS email,
    (ARRAY['free', 'basic', 'pro'])[1 + floor(3 * ${uniform("i")} ^ 2)] AS plan, DATE '2020-01-01' + i % 1000 AS joined
    FROM generate_series(1, ${users}) i;
  CREATE UNLOGGED TABLE products AS SELECT i AS id, 'kind ' || i % 12 AS kind, (5 + i * 7 % 200)::numeric(8,2) AS price
    FROM generate_series(1, ${products}) i;
  CREATE UNLOGGED TABLE orders AS SELECT i AS id, user_id, DATE '2020-01-01' + user_id % 1000 + i % 400 AS placed,
    (ARRAY['paid', 'sent', 'returned'])[1 + floor(3 * ${uniform("-i")} ^ 3)] AS status
    FROM generate_series(1, ${orders}) i, LATERAL (SELECT 1 + floor(${users} * ${uniform("i * 7::int8")}::float8 ^ 1.5)::int AS user_id) u;
  CREATE UNLOGGED TABLE items AS SELECT i AS id, order_id, product_id, 1 + i % 7 / 3 AS quantity,
    (5 + product_id * 7 % 200)::numeric(8,2) AS price
    FROM generate_series(1, ${items}) i, LATERAL (SELECT 1 + (hashint4(i) & 2147483647) % ${orders} AS order_id,
      1 + floor(${products} * ${uniform("i * 11::int8")}::float8 ^ 2)::int AS product_id) k;
  ALTER TABLE users ADD PRIMARY KEY (id), ADD UNIQUE (email);
  ALTER TABLE products ADD PRIMARY KEY (id);
  ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (user_id) REFERENCES users NOT VALID;
  ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders NOT VALID,
    ADD FOREIGN KEY (product_id) REFERENCES products NOT VALID;
  ANALYZE`;

const client = new pg.Client(url);
await client.connect();
if (!(await client.query("SELECT to_regclass('items') AS found")).rows[0].found) await client.query(SHOP);

const model = join(out, "large-database.relddpm");
const flags = ["steps", "threads"].flatMap((name) => (options[name] ? [`--${name}`, options[name]] : []));
const { summary, megabytes } = await relddpm("fit", url, "-o", model, "--seed", 1, ...flags);
printTable(
  `Fitting ${summary.realRows.toLocaleString("en-US")} rows: peak memory ${megabytes.toFixed(0)} MB`,
  ["Table", "Rows", "Learned from"],
  summary.tables.map(({ name, realRows, training }) => [name, realRows, training?.excerptRows ?? realRows]),
);

const folder = join(out, "large-database");
await relddpm("sample", model, "-o", folder, "--scale", 0.005, "--seed", 1);
const made = await read(folder);
const SHARES = [0.1, 0.5, 0.9, 0.99];
const rows = [];
for (const [child, key, parent] of [
  ["orders", "user_id", "users"],
  ["items", "order_id", "orders"],
  ["items", "product_id", "products"],
]) {
  const { rows: whole } =
    await client.query(`SELECT percentile_disc(ARRAY[${SHARES}]) WITHIN GROUP (ORDER BY coalesce(n, 0)) AS q
    FROM ${parent} LEFT JOIN (SELECT ${key} AS id, count(*) AS n FROM ${child} GROUP BY 1) c USING (id)`);
  const counts = new Map(made[parent].toObjects().map(({ id }) => [id, 0]));
  for (const row of made[child].toObjects()) counts.set(row[key], counts.get(row[key]) + 1);
  const ascending = [...counts.values()].sort((a, b) => a - b);
  const own = SHARES.map((share) => ascending[Math.ceil(share * ascending.length) - 1]);
  rows.push([`${child}.${key}`, whole[0].q.join(", "), own.join(", ")]);
}
await client.end();
printTable(
  `Children per parent, at the quantiles ${SHARES.join(", ")}`,
  ["Key", "Whole source", "Output at --scale 0.005"],
  rows,
);
