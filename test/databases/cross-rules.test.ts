/** Declared rules across tables, in synthesis and in completion. */
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { complete, type Database, fit, type Progress, type Row, synthesize } from "../../src/index.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { BRIEFLY, byId, childrenOf, dayAfter, keyTo, type Rows, rowsOf } from "./support.js";

const random = new Random("cross rules");
const member = times(50, (i) => ({
  id: i + 1,
  joined: dayAfter(random.below(300)),
  cover: 100 + random.below(900),
  paid: random.below(2000),
  plan: ["basic", "full"][i % 2],
}));
const claim = times(130, (i) => ({
  id: i + 1,
  member_id: 1 + random.below(45),
  filed: dayAfter(random.below(600)),
  amount: 1 + random.below(700),
  kind: ["dental", "eye", "other"][random.below(3)],
}));
const tables = { member: { primaryKey: "id" }, claim: { primaryKey: "id", foreignKeys: [keyTo("member")] } };
const options = { ...BRIEFLY, schema: { tables }, histories: false };
const model = fit<Database>({ member, claim }, options);

const total = (claims: Row[]): number => claims.reduce((all, { amount }) => all + amount, 0);
const families = (made: Rows): [Row, Row[]][] =>
  childrenOf(made.member, made.claim, "member_id").map((claims, i) => [made.member[i], claims]);

test.each<[string, (own: Row, claims: Row[]) => boolean]>([
  ["claim.filed > member.joined", ({ joined }, claims) => claims.every(({ filed }) => filed > joined)],
  [
    "claim.filed BETWEEN member.joined AND member.joined + INTERVAL 9 DAY",
    ({ joined }, claims) =>
      claims.every(({ filed }) => filed >= joined && Date.parse(filed) - Date.parse(joined) <= 9 * 864e5),
  ],
  ["claim.amount = 2 * member.cover", ({ cover }, claims) => claims.every(({ amount }) => amount === 2 * cover)],
  [
    "claim.kind <> 'dental' OR member.plan = 'full'",
    ({ plan }, claims) => plan === "full" || claims.every(({ kind }) => kind !== "dental"),
  ],
  ["member.paid = sum(claim.amount)", ({ paid }, claims) => claims.length === 0 || paid === total(claims)],
  ["sum(claim.amount) <= member.cover", ({ cover }, claims) => total(claims) <= cover],
  ["sum(claim.amount) = 500", (_, claims) => claims.length === 0 || total(claims) === 500],
  ["max(claim.amount) < member.cover / 2", ({ cover }, claims) => claims.every(({ amount }) => amount < cover / 2)],
  ["count(claim) BETWEEN 2 AND 3", (_, { length }) => length === 2 || length === 3],
  ["count(claim) >= 4", (_, { length }) => length >= 4],
  [
    "count(claim) FILTER (WHERE claim.kind = 'eye') = 1",
    (_, claims) => claims.filter(({ kind }) => kind === "eye").length === 1,
  ],
])("sampling meets %s", async (rule, holds) => {
  const made = rowsOf(await (await model).sample({ seed: 1, threads: 1, rule }));
  expect(made.claim.length).toBeGreaterThanOrEqual(0.95 * claim.length);
  expect(families(made).filter(([own, claims]) => !holds(own, claims))).toEqual([]);
});

test("a schema's rule stays with the model, and amounts do not pile on its bound", async () => {
  const schema = { tables: { ...tables, claim: { ...tables.claim, rules: ["amount <= member.cover"] } } };
  const warnings: string[] = [];
  const ruled = await fit<Database>(
    { member, claim },
    { ...options, schema, onWarning: (text) => warnings.push(text) },
  );
  expect(warnings).toEqual([expect.stringMatching(/"amount <= member.cover" is broken by \d+ real rows of 130/)]);
  const made = rowsOf(await ruled.sample({ seed: 1, threads: 1 }));
  const room = made.claim.map(({ member_id, amount }) => byId(made.member).get(member_id).cover - amount);
  expect(Math.min(...room)).toBeGreaterThanOrEqual(0);
  expect(room.filter((left) => left === 0).length).toBeLessThan(4);
});

const transfer = times(60, (i) => ({ id: i + 1, payer: 1 + (i % 50), payee: 1 + ((i * 7 + 3) % 50), amount: 10 * i }));
const TWO_KEYS = {
  ...tables,
  transfer: { primaryKey: "id", foreignKeys: ["payer", "payee"].map((key) => keyTo("member", key)) },
};

test.each([
  [["transfer.amount <= member.cover"], /several paths.* transfer.payer.cover or transfer.payee.cover/],
  [["member.paid >= sum(transfer.amount)"], /several paths.* sum\(…, transfer.payer\)/],
  [["count(transfer) >= 1"], /count\(transfer.payer\) or count\(transfer.payee\)/],
  [["claim.amount < transfer.amount"], /no keys lead from one/],
  [["claim.amount <= member.covers"], /unknown column "member.covers"; .*"cover"/],
  [["member.paid = sum(claim.kind)"], /sum of a column of type "category"/],
  [["claim.amount > member.cover + 5000"], /broken by every real row/],
  [
    ["claim.filed >= member.joined", "member.joined > claim.filed"],
    /"claim.filed >= member.joined" and "member.joined > claim.filed" contradict/,
  ],
  [["count(claim) >= 3", "count(claim) < 2"], /"count\(claim\) >= 3" and "count\(claim\) < 2" contradict/],
])("%s is refused before training", async (rule, message) => {
  const phases: string[] = [];
  const onProgress = ({ phase }: Progress): number => phases.push(phase);
  const refused = synthesize(
    { member, claim, transfer },
    { ...options, schema: { tables: TWO_KEYS }, rule, onProgress },
  );
  await expect(refused).rejects.toThrow(message);
  expect(phases.filter((phase) => phase.startsWith("learning"))).toEqual([]);
});

test("a rule chooses one of two keys", async () => {
  const rule = ["transfer.amount <= transfer.payer.cover", "member.paid = sum(transfer.amount, transfer.payee)"];
  const schema = { tables: { member: tables.member, transfer: TWO_KEYS.transfer } };
  const made = rowsOf(await synthesize({ member, transfer }, { ...options, schema, rule }));
  expect(made.transfer.filter(({ payer, amount }) => amount > byId(made.member).get(payer).cover)).toEqual([]);
  const received = childrenOf(made.member, made.transfer, "payee");
  expect(made.member.filter(({ paid }, i) => received[i].length > 0 && paid !== total(received[i]))).toEqual([]);
});

test("an aggregate is refused for a single table", async () => {
  await expect(synthesize(member, { ...BRIEFLY, rule: "sum(cover) > 0" })).rejects.toMatchObject(
    failure("invalid_option", /only a rule of a database/),
  );
});

test("completion fits new parents to their real children, and new children to their real parents", async () => {
  const rule = ["claim.filed >= member.joined", "member.paid = sum(claim.amount)"];
  const sound = member.map((own) => ({ ...own, paid: 3000 }));
  const later = claim.map((own) => ({ ...own, filed: [own.filed, member[own.member_id - 1].joined].sort()[1] }));
  const few = childrenOf(member, later, "member_id").flatMap((claims) => claims.slice(0, 2));
  const data = { member: sound.slice(10), claim: few };
  const made = rowsOf(await complete(data, { ...BRIEFLY, schema: { tables }, rule, expect: "claim.member_id=3" }));
  expect([made.member.slice(0, 40), made.claim.slice(0, few.length)]).toEqual([data.member, few]);
  expect(made.member.length).toBeGreaterThan(45);
  for (const [{ joined, paid }, claims] of families(made)) {
    expect([claims.length, paid]).toEqual([3, total(claims)]);
    expect(claims.filter(({ filed }) => filed < joined)).toEqual([]);
  }
});

test("a refusal shows the control characters of a key's name as text", async () => {
  const payer = "pay\u001ber";
  const tables = { transfer: { foreignKeys: [payer, "payee"].map((columns) => ({ columns, references: "member" })) } };
  const renamed = transfer.map(({ payer: id, ...rest }) => ({ ...rest, [payer]: id }));
  const refused = synthesize(
    { member, transfer: renamed },
    { ...BRIEFLY, schema: { tables }, rule: "count(transfer) >= 1" },
  );
  await expect(refused).rejects.toThrow(/choose one by its keys.*pay\\u001ber/);
});
