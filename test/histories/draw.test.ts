/** Drawing histories. The models are hardly trained, so whatever holds here holds by construction. */
import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type Row, type SynthesizeOptions, synthesize } from "../../src/index.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { dayOf, historiesIn } from "./support.js";

const random = new Random("draw histories");
const OPTIONS = { preset: "fast", steps: 2, seed: 1, threads: 1, entity: "id", order: "at" } as const;

async function drawn(real: Row[], options: SynthesizeOptions = {}) {
  const warnings: string[] = [];
  const table = await synthesize(real, { ...OPTIONS, ...options, onWarning: (message) => warnings.push(message) });
  expect(warnings.filter((message) => /could not be met/.test(message))).toEqual([]);
  return historiesIn(table.toObjects(), "id");
}

const stepsOf = (histories: Row[][]): [Row, Row][] =>
  histories.flatMap((rows) => rows.slice(1).map((row, i): [Row, Row] => [rows[i], row]));
const daysOf = (row: Row, name = "at"): number => Date.parse(String(row[name])) / 86_400_000;
const weekdayOf = (row: Row): number => new Date(String(row.at)).getUTCDay();

function expectWithinPeriod(histories: Row[][], real: Row[]): void {
  const [made, known] = [histories.flat(), real].map((rows) => rows.flatMap(({ at }) => at ?? []).sort());
  expect(String(made[0]) >= String(known[0]) && String(made.at(-1)) <= String(known.at(-1))).toBe(true);
}

describe("time", () => {
  test("working days skip weekends, and a cell that the weekday decides follows it", async () => {
    const real = times(12, (id) => {
      const days = times(20 + random.below(20), (day) => day + 3 * id).filter((day) => day % 7 < 5);
      return days.map((day) => ({ id, at: dayOf(day), isFriday: day % 7 === 4, x: random.below(99) }));
    }).flat();
    const histories = await drawn(real);
    for (const [before, row] of stepsOf(histories))
      expect(daysOf(row) - daysOf(before)).toBe(weekdayOf(before) === 5 ? 3 : 1);
    for (const row of histories.flat()) expect(row.isFriday).toBe(weekdayOf(row) === 5);
    expectWithinPeriod(histories, real);
  });

  test("month ends stay month ends", async () => {
    const endOf = (month: number): string => new Date(Date.UTC(2020, month + 1, 0)).toISOString().slice(0, 10);
    const real = times(30, (id) => times(4 + (id % 5), (i) => ({ id, at: endOf(id + i), x: random.below(99) }))).flat();
    const histories = await drawn(real);
    const ends = times(50, endOf);
    for (const [before, row] of stepsOf(histories)) expect(row.at).toBe(ends[ends.indexOf(String(before.at)) + 1]);
    expectWithinPeriod(histories, real);
  });

  test("monthly rows keep to the days that every month has, if the real ones do", async () => {
    const dateOf = (month: number, day: number): string =>
      new Date(Date.UTC(2021, month, day)).toISOString().slice(0, 10);
    const real = times(100, (id) =>
      times(2, (i) => ({ id, at: dateOf((id % 11) + i, 1 + (id % 28)), x: id + i })),
    ).flat();
    for (const [before, row] of stepsOf(await drawn(real, { scale: 2 }))) {
      const [, month, day] = String(before.at).split("-").map(Number);
      expect(day).toBeLessThanOrEqual(28);
      expect(row.at).toBe(dateOf(month, day));
    }
  });

  test("irregular gaps, equal times, null times and histories of one row", async () => {
    const real = times(70, (id) => {
      let day = random.below(50);
      return times(1 + random.below(6), () => {
        day += random.below(4) && random.below(30);
        return { id, at: random.below(12) ? dayOf(day) : null, x: random.below(99) };
      });
    }).flat();
    const histories = await drawn(real);
    const steps = stepsOf(histories);
    for (const [before, row] of steps) expect(row.at === null || daysOf(row) >= daysOf(before)).toBe(true);
    expect(steps.some(([before, row]) => row.at !== null && row.at === before.at)).toBe(true);
    expect(histories.some((rows) => rows.length === 1)).toBe(true);
    expectWithinPeriod(histories, real);
  });
});

/** Accounts with a running balance, whose entries are periods that touch. */
const accounts = times(50, (id) => {
  let [balance, day] = [0, random.below(99)];
  return times(3 + random.below(4), () => {
    const [amount, at] = [random.below(900) - 300, dayOf(day)];
    [balance, day] = [balance + amount, day + 1 + random.below(20)];
    return { id, at, until: dayOf(day), amount, balance, score: random.below(50) };
  });
}).flat();

test("found facts and declared rules with previous hold together", async () => {
  const histories = await drawn(accounts, { rule: ["abs(score - previous(score)) < 25"] });
  for (const [first] of histories) expect(first.balance).toBe(first.amount);
  for (const [before, row] of stepsOf(histories)) {
    expect(row.balance).toBe(Number(before.balance) + Number(row.amount));
    expect(row.at).toBe(before.until);
    expect(Math.abs(Number(row.score) - Number(before.score))).toBeLessThan(25);
  }
});

test("periods that never overlap end after they start, up to the last of the observed period", async () => {
  const timeOf = (minutes: number): string => new Date(Date.UTC(2024, 0, 1, 0, minutes)).toISOString().slice(0, 19);
  const real = times(20, (id) => {
    let end = random.below(id === 0 ? 1 : 9000);
    return times(id === 0 ? 40 : 4 + random.below(9), () => {
      const start = end + random.below(700);
      end = start + 10 + random.below(890);
      return { id, at: timeOf(start), until: timeOf(end) };
    });
  }).flat();
  const histories = await drawn(real);
  expect(Math.max(...histories.map(({ length }) => length))).toBe(40);
  expect(histories.flat().filter(({ at, until }) => String(until) <= String(at))).toEqual([]);
  expect(stepsOf(histories).filter(([before, row]) => String(row.at) < String(before.until))).toEqual([]);
});

test("a history lies between its parent's dates, and starts where its gap from the first says", async () => {
  const people = times(60, (id) => ({ id, joined: dayOf(9 * id), left: dayOf(9 * id + 30 + random.below(40)) }));
  const calls = people
    .flatMap(({ id }) =>
      times(2 + random.below(4), (i) => ({ person_id: id, at: dayOf(9 * id + 6 * i + random.below(5)) })),
    )
    .map((call, id) => ({ id, ...call, minutes: random.below(60) }));
  const made = await synthesize({ people, calls }, { ...OPTIONS, entity: "calls.person_id", order: "calls.at" });
  const parents = new Map(made.people.toObjects().map((person) => [person.id, person]));
  for (const rows of historiesIn(made.calls.toObjects(), "person_id")) {
    const [joined, left] = ["joined", "left"].map((name) => daysOf(parents.get(rows[0].person_id) as Row, name));
    expect(rows.filter((row) => daysOf(row) < joined || daysOf(row) > left)).toEqual([]);
    expect(daysOf(rows[0]) - joined).toBeLessThan(5);
  }
});

test("a declared equation computes its column, though the real rows break it", async () => {
  const histories = await drawn(accounts, { rule: ["score = previous(score) + 2"] });
  for (const [before, row] of stepsOf(histories)) expect(row.score).toBe(Number(before.score) + 2);
});

test.each<[string, SynthesizeOptions, RegExp]>([
  ["previous(amount + 1) < score", {}, /other than one column/],
  ["score > previous(scoer)", {}, /unknown column/],
  ["score > previous(score)", { entity: undefined, order: undefined, histories: false }, /only a rule on histories/],
])("the rule %s is refused with its cause", async (rule, options, message) => {
  await expect(synthesize(accounts, { ...OPTIONS, ...options, rule })).rejects.toMatchObject(
    failure("invalid_option", message),
  );
});

test("one long history is drawn in windows, and keeps its step and its balance", async () => {
  let balance = 0;
  const real = times(3000, (day) => {
    const amount = random.below(199) - 99;
    balance += amount;
    return { id: 7, at: dayOf(day), amount, balance };
  });
  const histories = await drawn(real);
  expect(histories.map((rows) => rows.map(({ at }) => at))).toEqual([real.map(({ at }) => at)]);
  const isOff = ([before, row]: Row[]): boolean => row.balance !== Number(before.balance) + Number(row.amount);
  expect(stepsOf(histories).filter(isOff)).toEqual([]);
});
