// Writes shop/: made-up clients and their orders, from which most business orders are lost.
// Run: node examples/make-shop.mjs
import { normal, pick, poisson, uniform, writeCsv } from "./making.mjs";

const CLIENTS = 700;
const SEGMENTS = {
  private: { orders: 1.5, amount: 40, kept: 0.9, payments: ["card", "card", "wallet"] },
  business: { orders: 4, amount: 220, kept: 0.3, payments: ["invoice", "invoice", "invoice", "card"] },
};

const clients = [];
const orders = [];
const kept = [];
for (let i = 1; i <= CLIENTS; i++) {
  const segment = pick(["private", "private", "private", "business"]);
  const habits = SEGMENTS[segment];
  const id = `C${String(i).padStart(4, "0")}`;
  const count = 1 + poisson(habits.orders);
  clients.push({ id, segment, region: pick(["north", "east", "south", "west"]), orders_placed: count });
  for (let placed = 0; placed < count; placed++) {
    const amount = habits.amount * Math.exp(0.35 * normal());
    const order = {
      id: 1001 + orders.length,
      client_id: id,
      amount: amount.toFixed(2),
      payment: pick(habits.payments),
    };
    orders.push(order);
    if (uniform() < habits.kept) kept.push(order);
  }
}
writeCsv("shop/clients.csv", clients);
writeCsv("shop/orders.csv", kept);

const describe = (rows) =>
  `${rows.length}, averaging ${(rows.reduce((sum, row) => sum + Number(row.amount), 0) / rows.length).toFixed(2)}`;
console.log(`orders placed: ${describe(orders)}; orders kept: ${describe(kept)}`);
