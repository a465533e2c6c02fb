/** Facts from row to row: what is found, what is not, and which rows break each. */
import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type FactOf, rowsBreaking } from "../../src/constraints/history/facts.js";
import { findHistoryFacts } from "../../src/constraints/history/find.js";
import { AllowedPaths } from "../../src/constraints/history/paths.js";
import { inspect, type Row } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { sequenceRows } from "../../src/table/histories/rows.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";
import { dayOf } from "./support.js";

const random = new Random("facts from row to row");
type Next = (before: Row | undefined, day: number, left: number) => Row;

/** 60 histories of 3, 5 or 7 rows, whose cells come from the row before. */
function histories(next: Next): Row[] {
  return times(60, (id) => {
    const length = 3 + 2 * random.below(3);
    let [day, before]: [number, Row | undefined] = [random.below(30), undefined];
    return times(length, (place) => {
      day += 5 + random.below(9);
      before = { id, day: dayOf(day), ...next(before, day, length - place - 1) };
      return before;
    });
  }).flat();
}

function typed(rows: readonly Row[]) {
  const cellsOf = (name: string) => rows.map((row) => (row[name] === null ? null : String(row[name])));
  const table = applySchema(textTable(Object.fromEntries(Object.keys(rows[0]).map((name) => [name, cellsOf(name)]))));
  return [table, sequenceRows(table, { entity: [0], order: 1 })] as const;
}

const factsOf = (rows: readonly Row[]) => findHistoryFacts(...typed(rows), { order: 1, skipped: [0] });
const last = (before: Row | undefined, name: string, first = 0): number => Number(before?.[name] ?? first);
const cents = (value: number): number => Number(value.toFixed(2));

const ticket: Next = (before, _, left) => ({
  x: !before ? "open" : left === 0 ? "shut" : before.x === "reply" ? "ask" : "reply",
});

describe.each<[string, Next, Row["x"]]>([
  [
    "x = coalesce(previous(x), 0) + y",
    (before) => {
      const y = cents(100 * random.normal());
      return { x: cents(last(before, "x") + y), y };
    },
    0.5,
  ],
  [
    "x = previous(x) + y * CASE WHEN side = 'out' THEN -1 ELSE 1 END",
    (before) => {
      const [y, side] = [1 + random.below(500), random.below(3) ? "in" : "out"];
      return { x: last(before, "x", random.below(9000)) + (side === "in" ? y : -y), y, side };
    },
    -1,
  ],
  [
    "x = previous(x) + coalesce(credit, 0) - coalesce(debit, 0)",
    (before) => {
      const [y, isCredit] = [1 + random.below(500), random.below(2)];
      const x = last(before, "x", random.below(9000)) + (isCredit ? y : -y);
      return { x, credit: isCredit ? y : null, debit: isCredit ? null : y };
    },
    -1,
  ],
  ["x = previous(x) + 10", (before) => ({ x: last(before, "x", random.below(900)) + 10 }), -1],
  ["x >= previous(x)", (before) => ({ x: last(before, "x", random.below(900)) + random.below(9) }), -1],
  ["x < previous(x)", (before) => ({ x: last(before, "x", random.below(900)) - 1 - random.below(9) }), 9999],
  [
    "x = previous(y)",
    (before) => ({ x: before?.y ?? "home", y: ["port", "mill", "home", "yard"][random.below(4)] }),
    "nowhere",
  ],
  ["x depends only on the weekday of day", (_, day) => ({ x: day % 7 > 4 ? "rest" : "work" }), "neither"],
  ["x takes only the first, next and last steps that real histories take", ticket, "open"],
])("%s", (text, next, wrong) => {
  const rows = histories(next);
  const facts = factsOf(rows);

  test("is found, and nothing else", () => {
    expect(facts.map((fact) => fact.text)).toEqual([text]);
    expect(rowsBreaking(facts[0], ...typed(rows))).toEqual([]);
  });

  test("is broken by a wrong cell, and is then no longer found", () => {
    const spoilt = rows.with(2, { ...rows[2], x: wrong });
    expect(rowsBreaking(facts[0], ...typed(spoilt))[0]).toBe(2);
    if (facts[0].kind !== "steps") expect(factsOf(spoilt).map((fact) => fact.text)).not.toContain(text);
  });
});

test("periods that touch, and periods that never overlap", () => {
  const periods = (pause: () => number): Row[] =>
    times(60, (id) => {
      let end = random.below(99);
      return times(5, () => {
        const start = end + pause();
        end = start + 1 + random.below(60);
        return { id, start: dayOf(start), until: dayOf(end) };
      });
    }).flat();
  expect(factsOf(periods(() => 1))[0].text).toBe("start = previous(until) + INTERVAL 1 DAY");
  expect(factsOf(periods(() => random.below(9)))[0].text).toBe("start >= previous(until)");
});

test("independent cells have no facts, and nor have a few rows that rise by chance", () => {
  const noise: Next = () => ({ x: random.below(99), y: random.normal(), z: "abc"[random.below(3)] });
  for (let attempt = 0; attempt < 5; attempt++) expect(factsOf(histories(noise))).toEqual([]);
  expect(factsOf(times(6, (day) => ({ id: 1, day: dayOf(day * day), x: day ** 3 })))).toEqual([]);
});

test("allowed steps look ahead to the end, and some lengths cannot reach it", () => {
  const [fact] = factsOf(histories(ticket)) as FactOf<"steps">[];
  const paths = new AllowedPaths(fact);
  const after = (left: number) => fact.levels.filter((_, i) => paths.allowedAfter("reply", left)?.[i] === "1");
  expect([after(0), after(2), after(2000)]).toEqual([["shut"], ["ask"], ["ask"]]);
  expect([1, 2, 3, 4, 5, 1001].filter((length) => paths.allowsLength(length))).toEqual([3, 5, 1001]);
});

test("inspect lists a fact with its evidence, and a schema switches it off", async () => {
  const rows = histories((before) => ({ x: last(before, "x", random.below(900)) + 10 }));
  const text = "x = previous(x) + 10";
  const listed = async (ignoreFacts: string[]) => {
    const schema = { tables: { rows: { history: { entity: "id", order: "day" }, ignoreFacts } } };
    return ((await inspect(rows, { schema })).tables[0].history || undefined)?.facts;
  };
  const fact = { text, rows: rows.length - 60, byChance: expect.any(Number) };
  expect(await listed([])).toEqual([{ ...fact, kept: true }]);
  expect(await listed([text])).toEqual([{ ...fact, kept: false }]);
});
