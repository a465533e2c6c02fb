/** A database that is large for a small `readRows`. */
import { inSqlite } from "./support.js";

export const upTo = (count: number): string =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;

/** Users own orders and, through either, notes. Products are shared, a gift names another user, and few users have a badge. */
export const LARGE_SHOP = `
  CREATE TABLE users (id INTEGER PRIMARY KEY, code VARCHAR(12) NOT NULL UNIQUE, orders_count INT NOT NULL);
  CREATE TABLE products (id INTEGER PRIMARY KEY, weight INT NOT NULL);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users, product_id INT NOT NULL REFERENCES products,
    gift_for INT REFERENCES users, size INT NOT NULL);
  CREATE TABLE badges (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users, level INT NOT NULL);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, subject_type TEXT NOT NULL, subject_id INT NOT NULL);
  ${upTo(600)} INSERT INTO users SELECT i, 'U-' || (9500 + i), 0 FROM n;
  ${upTo(40)} INSERT INTO products SELECT i, i * 7 % 11 FROM n;
  ${upTo(4000)} INSERT INTO orders SELECT i, 1 + (i * i * 31 + i) % 997 * ((i * 13) % 600) / 997, 1 + i * 37 % 101 * (i % 40) / 101,
    iif(i % 4, NULL, 1 + i * 53 % 600), i * 17 % 9 FROM n;
  ${upTo(4)} INSERT INTO badges SELECT i, i * 131, i FROM n;
  ${upTo(900)} INSERT INTO notes SELECT i, iif(i % 3, 'Order', 'User'), 1 + i * 29 % iif(i % 3, 4000, 600) FROM n;
  CREATE INDEX by_user ON orders (user_id);
  UPDATE users SET orders_count = (SELECT count(*) FROM orders WHERE user_id = users.id)`;
export const SIZES = { users: 600, products: 40, orders: 4000, badges: 4, notes: 900 };

export type Rows = Record<string, unknown>[];

/** How many rows of `parent` have each number of children. `children` is a table and the start of a condition on its key. */
export const wholeHistogram = (path: string, parent: string, children: string): unknown[][] =>
  inSqlite(
    path,
    `SELECT n, count(*) FROM (SELECT (SELECT count(*) FROM ${children} = p.id) AS n FROM ${parent} p) GROUP BY 1`,
  );
