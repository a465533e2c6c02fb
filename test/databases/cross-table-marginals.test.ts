import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { Row } from "../../src/index.js";
import { correlation, share, times } from "../statistics.js";
import { byId, keyTo, sortedCounts, synthesizeRows } from "./support.js";

const LINES = ["bus", "rail", "ferry"];
const tables = {
  line: { primaryKey: "id" },
  rider: { primaryKey: "id" },
  stop: { primaryKey: "id" },
  trip: {
    primaryKey: "id",
    foreignKeys: [keyTo("rider"), keyTo("line"), keyTo("stop", "start"), keyTo("stop", "goal")],
  },
};

/** A trip's fare goes with its line, its minutes with its rider, and its length with its goal. Few stops are served. */
function transit(): Record<string, Row[]> {
  const random = new Random("transit");
  const rider = times(100, (id) => ({ id, age: 15 + random.below(60) }));
  const stop = times(450, (id) => ({ id, east: random.below(900) }));
  const trip = times(1000, (id) => {
    const [rider_id, line_id, goal] = [random.below(100), random.below(3), random.below(40)];
    return {
      ...{ id, rider_id, line_id, goal, start: (goal + 1 + random.below(39)) % 40 },
      fare: 100 + 300 * line_id + random.below(200),
      minutes: 5 * rider[rider_id].age + random.below(60),
      length: stop[goal].east + random.below(100),
    };
  });
  return { line: LINES.map((name, id) => ({ id, name })), rider, stop, trip };
}

test("rows with several parents go with each of them, even where guidance has learned nothing", async () => {
  const real = transit();
  const { made } = await synthesizeRows(real, tables);
  const across = (key: string, parent: string, theirs: string, own: string): number => {
    const parents = byId(made[parent]);
    return correlation(
      made.trip.map((row) => Number(parents.get(row[key])?.[theirs])),
      made.trip.map((row) => Number(row[own])),
    );
  };
  expect(across("line_id", "line", "id", "fare")).toBeGreaterThan(0.75);
  expect(across("rider_id", "rider", "age", "minutes")).toBeGreaterThan(0.6);
  expect(across("goal", "stop", "east", "length")).toBeGreaterThan(0.7);
  expect(share(made.trip, ({ start, goal }) => start === goal)).toBe(0);
  expect(sortedCounts(made.stop, made.trip, "goal")).toEqual(sortedCounts(real.stop, real.trip, "goal"));
});
