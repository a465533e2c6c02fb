/** Facts, histories and joined children, on data whose faults are known. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { noiseFactor } from "../../src/evaluate/clustering.js";
import type { Row } from "../../src/index.js";
import { times } from "../statistics.js";
import { scratchFolder } from "../support.js";
import { category, evaluated, holes, numbers, statuses } from "./support.js";

const day = (days: number): string => new Date(Date.UTC(2021, 0, 1 + days)).toISOString().slice(0, 10);
const STAGES = ["mild", "moderate", "severe"];

/** Patients whose weight drifts from their own level, and whose stage seldom changes. */
function visits(key: string, firstId: number, patients = 150): Row[] {
  const random = new Random("visits", key);
  return times(patients, (i) => {
    let [weight, stage, seen] = [75 + 12 * random.normal(), random.below(3), random.below(300)];
    return times(4 + random.below(6), () => {
      [weight, seen] = [weight + random.normal(), seen + 5 + random.below(30)];
      if (random.uniform() < 0.15) stage = random.below(3);
      return { patient: firstId + i, seen: day(seen), weight: Math.round(10 * weight) / 10, stage: STAGES[stage] };
    });
  }).flat();
}

const [real, unseen] = [visits("real", 771_001), visits("unseen", 1)];
const HISTORY_CHECKS = [
  "lengths",
  "gaps",
  "transitions",
  "autocorrelation",
  "historyDetector",
  "stepDetector",
  "historyCopies",
];

test("rows that repeat within an entity count as one", () => {
  const entities = { groupOf: Int32Array.from(times(36, (row) => Math.floor(row / 9))), size: 4 };
  const values = times(36, (row) => Math.floor(row / 9) % 2);
  expect([numbers(values), category(values)].map((field) => noiseFactor(field, entities))).toEqual([3, 3]);
  expect(noiseFactor(category(times(36, (row) => row % 3)), entities)).toBe(1);
});

test("unseen real histories pass every check, and the page draws some without an id or a date", async () => {
  const html = join(scratchFolder(), "report.html");
  const evaluation = await evaluated(real, unseen.toReversed(), { html });
  expect(holes(evaluation)).toEqual([]);
  expect(evaluation.tables[0].histories).toMatchObject({ entity: ["patient"], order: "seen", entities: { real: 150 } });
  expect(evaluation.tables[0].detector?.groups).toBe(150);
  expect(Object.keys(statuses(evaluation))).toEqual(expect.arrayContaining(HISTORY_CHECKS));
  expect(evaluation.verdict.checks.filter(({ status }) => status !== "pass")).toEqual([]);
  const page = readFileSync(html, "utf8");
  expect(page.match(/class="sketches"/g)).toHaveLength(3);
  expect(page).not.toMatch(/771,?\d{3}/);
  expect(/<section id="histories">.*?<\/section>/s.exec(page)?.[0]).not.toMatch(/2021/);
});

test("cells that are dealt to histories at random pass as rows and fail as histories", async () => {
  const dealt = new Random("dealt").shuffle([...unseen]);
  const mixed = unseen.map(({ patient, seen }, i) => ({ ...dealt[i], patient, seen }));
  const evaluation = await evaluated(real, mixed);
  expect(statuses(evaluation)).toMatchObject({
    shapes: "pass",
    lengths: "pass",
    gaps: "pass",
    transitions: "fail",
    autocorrelation: "fail",
    historyDetector: "fail",
    stepDetector: "fail",
  });
  const { transitions, autocorrelations } = evaluation.tables[0].histories ?? {};
  expect(transitions?.[0].changes.synthetic).toBeGreaterThan(55);
  expect(autocorrelations?.[0].correlation.real).toBeGreaterThan(0.95);
  expect((await evaluated(real, mixed, { histories: false })).tables[0].histories).toBeUndefined();
});

test("histories that are copied under new ids, cut short or spaced otherwise are found", async () => {
  const copies = real
    .filter(({ patient }) => Number(patient) <= 771_030)
    .map((row) => ({ ...row, patient: Number(row.patient) - 770_000 }));
  const others = unseen.filter(({ patient }, i) => Number(patient) <= 120 && patient !== unseen[i - 2]?.patient);
  const spaced = others.map((row, i) => ({ ...row, seen: day(i % 2 ? 400 : 100) }));
  const evaluation = await evaluated(real, [...spaced, ...copies], { entity: "patient", order: "seen" });
  expect(evaluation.tables[0].histories?.copies?.synthetic).toBe(20);
  expect(statuses(evaluation)).toMatchObject({ historyCopies: "fail", lengths: "fail", gaps: "fail" });
});

test("facts from row to row are counted, and so are the cells that an entity keeps", async () => {
  const ledger = (key: string): Row[] => {
    const random = new Random("ledger", key);
    return times(40, (account_id) => {
      let balance = 0;
      const born = day(-9000 - random.below(9000));
      return times(6, (month) => {
        const amount = random.below(200) - 80;
        balance += amount;
        return { account_id, born, booked: day(30 * month + random.below(20)), amount, balance };
      });
    }).flat();
  };
  const made = ledger("made");
  made[5] = { ...made[5], balance: 9999, born: day(-100) };
  const { facts = [] } = (await evaluated(ledger("real"), made)).tables[0];
  expect(facts.filter(({ rows }) => rows > 0).toSorted((a, b) => a.text.localeCompare(b.text))).toMatchObject([
    {
      text: expect.stringMatching(/^balance = .*previous\(balance\).* amount/),
      scope: "history",
      rows: 1,
      status: "fail",
    },
    { text: "born = previous(born)", scope: "history", rows: 1, status: "fail" },
  ]);
});

function shop(key: string): Record<"clients" | "orders", Row[]> {
  const random = new Random("shop", key);
  const clients = times(150, (i) => ({
    id: i + 1,
    budget: 100 + random.below(900),
    tier: random.below(2) ? "gold" : "basic",
  }));
  const orders = times(450, (i) => {
    const { id, budget } = clients[i % 150];
    const [price, quantity] = [Math.round(budget / 10 + 3 * random.normal()), 1 + random.below(9)];
    return { id: i + 1, client_id: id, price, quantity, total: price * quantity };
  });
  return { clients, orders };
}

test("children under the wrong parents are detected only when joined to them", async () => {
  const made = shop("made");
  expect(statuses(await evaluated(shop("real"), made))).toMatchObject({ "joinedDetector orders.client_id": "pass" });
  const orders = made.orders.map((order) => ({ ...order, client_id: 1 + (Number(order.client_id) % 150) }));
  expect(statuses(await evaluated(shop("real"), { ...made, orders }))).toMatchObject({
    "detector clients": "pass",
    "detector orders": "pass",
    "joinedDetector orders.client_id": "fail",
  });
});
