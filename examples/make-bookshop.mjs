// Writes bookshop/: a made-up database of five tables, with no schema.
// Run: node examples/make-bookshop.mjs
import { normal, pick, poisson, uniform, writeCsv } from "./making.mjs";

const FIRST = ["Ada", "Ben", "Cleo", "Dev", "Elin", "Femi", "Gus", "Hana", "Ivo", "June", "Kai", "Lena"];
const LAST = ["Adler", "Brook", "Costa", "Dahl", "Evans", "Fischer", "Gray", "Horn", "Ito", "Jones", "Khan", "Lund"];
const dayAfter = (days) => new Date(Date.UTC(2023, 0, 1 + days)).toISOString().slice(0, 10);

const genres = ["Crime", "History", "Poetry", "Science"].map((name, i) => ({ id: i + 1, name }));
const books = Array.from({ length: 60 }, (_, i) => {
  const pages = Math.round(280 * Math.exp(0.4 * normal()));
  return { id: i + 1, genre_id: pick(genres).id, pages, price: (Math.round(4 + pages / 25) - 0.01).toFixed(2) };
});
const [customers, orders, lines] = [[], [], []];
for (let id = 1; id <= 200; id++) {
  const [first, last, kind] = [pick(FIRST), pick(LAST), pick(["reader", "reader", "reader", "library"])];
  const [email, joined] = [`${first}.${last}${id}@example.com`.toLowerCase(), Math.floor(600 * uniform())];
  customers.push({ id, name: `${first} ${last}`, email, kind, joined: dayAfter(joined) });
  for (let left = poisson(kind === "library" ? 3 : 1); left > 0; left--) {
    const bought = [...new Set(Array.from({ length: 1 + poisson(1) }, () => pick(books)))].map((book, i) => ({
      order_id: orders.length + 1,
      line_no: i + 1,
      book_id: book.id,
      price: book.price,
      quantity: 1 + poisson(kind === "library" ? 4 : 0.2),
    }));
    lines.push(...bought);
    orders.push({
      id: orders.length + 1,
      customer_id: id,
      receipt_to: email,
      placed: dayAfter(joined + Math.floor(120 * uniform())),
      total: bought.reduce((sum, { price, quantity }) => sum + price * quantity, 0).toFixed(2),
    });
  }
}
for (const [name, rows] of Object.entries({ genres, books, customers, orders, lines })) {
  writeCsv(`bookshop/${name}.csv`, rows);
}
