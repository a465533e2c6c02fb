import { expect } from "vitest";
import { Random } from "../../src/base/random.js";
import {
  type Database,
  type Row,
  type Schema,
  type SynthesizeOptions,
  type SynthesizeSummary,
  synthesize,
} from "../../src/index.js";
import type { TableSchema } from "../../src/schema/schema.js";
import { times } from "../statistics.js";

export type Rows = Record<string, Row[]>;

/** Keys and facts hold however briefly the models train. */
export const BRIEFLY = { preset: "fast", steps: 2, seed: 1, threads: 1 } as const;

export function rowsOf(database: Database): Rows {
  return Object.fromEntries(Object.entries(database).map(([name, table]) => [name, table.toObjects()]));
}

export async function synthesizeRows(
  data: Parameters<typeof synthesize>[0],
  tables: Record<string, TableSchema>,
  options: SynthesizeOptions = {},
): Promise<{ made: Rows; summary: SynthesizeSummary }> {
  const summaries: SynthesizeSummary[] = [];
  const onSummary = (summary: SynthesizeSummary): number => summaries.push(summary);
  const made = rowsOf(await synthesize(data, { ...BRIEFLY, schema: { tables }, ...options, onSummary }));
  expectValidKeys(made, tables);
  return { made, summary: summaries[0] };
}

export const tupleOf = (row: Row, columns: string | string[]): string =>
  [columns]
    .flat()
    .map((name) => row[name])
    .join("|");

/** Primary keys and unique columns never repeat, and every foreign key is null or names a row. */
export function expectValidKeys(made: Rows, tables: Record<string, TableSchema>): void {
  for (const [name, { primaryKey, unique = [], foreignKeys = [] }] of Object.entries(tables)) {
    for (const columns of [...(primaryKey ? [primaryKey] : []), ...unique]) {
      expect(new Set(made[name].map((row) => tupleOf(row, columns))).size, `${name}: ${columns}`).toBe(
        made[name].length,
      );
    }
    for (const { columns, references } of foreignKeys) {
      const keys = new Set(made[references].map((row) => tupleOf(row, tables[references].primaryKey ?? [])));
      const isOrphan = (row: Row): boolean =>
        [columns].flat().every((at) => row[at] !== null) && !keys.has(tupleOf(row, columns));
      expect(made[name].filter(isOrphan), `${name}: ${columns}`).toEqual([]);
    }
  }
}

export const keyTo = (references: string, columns: string | string[] = `${references}_id`) => ({ columns, references });

export const byId = (rows: Row[]): Map<unknown, Row> => new Map(rows.map((row) => [row.id, row]));

export function childrenOf(parents: Row[], children: Row[], column: string): Row[][] {
  const families = new Map(parents.map(({ id }): [unknown, Row[]] => [id, []]));
  for (const child of children) families.get(child[column])?.push(child);
  return [...families.values()];
}

export const sortedCounts = (parents: Row[], children: Row[], column: string): number[] =>
  childrenOf(parents, children, column)
    .map(({ length }) => length)
    .sort((a, b) => a - b);

export const dayAfter = (days: number): string => new Date(Date.UTC(2022, 0, 1 + days)).toISOString().slice(0, 10);

const COUNTRIES = ["Chile", "Kenya", "Nepal", "Norway"];

export const SHOP_TABLES: Record<string, TableSchema> = {
  country: { primaryKey: "id" },
  customer: { primaryKey: "id", foreignKeys: [keyTo("country")] },
  product: { primaryKey: "id" },
  invoice: { primaryKey: "id", foreignKeys: [keyTo("customer")] },
  line: { primaryKey: ["invoice_id", "line_no"], foreignKeys: [keyTo("invoice"), keyTo("product")] },
};
export const SHOP_SCHEMA: Schema = { tables: SHOP_TABLES };

/** Businesses order more often and in larger quantities. Invoices copy an e-mail, follow a date and total their lines. */
export function shop(customers = 150): Rows {
  const random = new Random("shop");
  const country = COUNTRIES.map((name, i) => ({ id: i + 1, name }));
  const product = times(40, (i) => ({
    id: i + 1,
    price: (199 + 50 * random.below(60)) / 100,
    weight: random.below(900),
  }));
  const customer = times(customers, (i) => ({
    id: i + 1,
    email: `real.person${i}@mail.test`,
    country_id: 1 + random.below(4),
    segment: i % 3 === 0 ? "business" : "private",
    joined: dayAfter(random.below(700)),
  }));
  const [invoice, line]: Row[][] = [[], []];
  for (const { id, email, segment, joined } of customer) {
    const isBusiness = segment === "business";
    for (let left = isBusiness ? 3 + random.below(3) : random.below(2); left > 0; left--) {
      const invoice_id = invoice.length + 1;
      let total = 0;
      const first = random.below(product.length);
      for (let line_no = 1, lines = 1 + random.below(3); line_no <= lines; line_no++) {
        const { id: product_id, price } = product[(first + line_no) % product.length];
        const quantity = (isBusiness ? 10 : 1) + random.below(4);
        line.push({
          invoice_id,
          line_no,
          product_id,
          price,
          quantity,
          amount: Math.round(100 * price * quantity) / 100,
        });
        total += price * quantity;
      }
      const issued = (Date.parse(joined) - Date.parse(dayAfter(0))) / 86_400_000 + 1 + random.below(40);
      const [day, due] = [dayAfter(issued), dayAfter(issued + 10 + random.below(20))];
      invoice.push({ id: invoice_id, customer_id: id, sent_to: email, day, due, total: Math.round(100 * total) / 100 });
    }
  }
  return { country, customer, product, invoice, line };
}

/** All that holds across the tables of `shop`, and within them. */
export function expectShopFacts(made: Rows): void {
  const [customers, products] = [byId(made.customer), byId(made.product)];
  for (const [i, lines] of childrenOf(made.invoice, made.line, "invoice_id").entries()) {
    const { customer_id, sent_to, day, due, total } = made.invoice[i];
    const { email, joined } = customers.get(customer_id) as Row;
    expect(sent_to).toBe(email);
    expect([joined, day, due]).toEqual([joined, day, due].toSorted());
    expect(total).toBeCloseTo(
      lines.reduce((all, { amount }) => all + Number(amount), 0),
      6,
    );
    expect(lines.map(({ line_no }) => line_no)).toEqual(times(lines.length, (place) => place + 1));
    for (const { product_id, price, quantity, amount } of lines) {
      expect(price).toBe(products.get(product_id)?.price);
      expect(amount).toBeCloseTo(Number(price) * Number(quantity), 6);
    }
  }
}
