/** Facts across tables: what is found, and that generated rows keep it. */
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { complete, inspect, type Row } from "../../src/index.js";
import { times } from "../statistics.js";
import { BRIEFLY, byId, childrenOf, dayAfter, keyTo, type Rows, rowsOf, synthesizeRows } from "./support.js";

const keyed = (...parents: string[]) => ({ primaryKey: "id", foreignKeys: parents.map((parent) => keyTo(parent)) });
const numbered = (rows: Row[]): Row[] => rows.map((row, i) => ({ id: i + 1, ...row }));
const share = (rows: Row[], passes: (row: Row) => boolean): number => rows.filter(passes).length / rows.length;

/** Teams with one captain each, whose trips lie within the season and the budget, and are numbered by their day. */
function league(): Rows {
  const random = new Random("league");
  const [player, trip]: Row[][] = [[], []];
  const team = times(60, (i) => {
    const [team_id, start, length, budget] = [
      i + 1,
      random.below(400),
      30 + random.below(60),
      200 + random.below(3000),
    ];
    const size = 2 + random.below(4);
    const captain = random.below(size);
    player.push(
      ...times(size, (k) => ({ team_id, post: k === captain ? "captain" : ["back", "wing"][random.below(2)] })),
    );
    const days = times(i % 3 ? 2 + random.below(5) : 0, () => start + random.below(length + 1)).sort((a, b) => a - b);
    const own = days.map((day, k) => ({
      team_id,
      serial: 501 + k,
      day: dayAfter(day),
      cost: 1 + random.below(budget),
    }));
    trip.push(...own);
    const spent = own.reduce((all, { cost }) => all + cost, 0) || 100 * (1 + random.below(9));
    const stage = own.length > 0 ? ["touring", "done"][random.below(2)] : "formed";
    const season = { starts: dayAfter(start), ends: dayAfter(start + length) };
    return { id: team_id, ...season, budget, spent, last_trip: own.at(-1)?.day ?? null, stage };
  });
  return { team, player: numbered(player), trip: numbered(trip) };
}
const LEAGUE = { team: keyed(), player: keyed("team"), trip: { ...keyed("team"), history: false as const } };

const textsOf = async (data: Rows, tables: object = LEAGUE): Promise<string[]> =>
  ((await inspect(data, { schema: { tables } })).facts ?? []).map(({ text }) => text);

test("bounds, totals, states, single children and serial numbers are found and kept", async () => {
  const { made, summary } = await synthesizeRows(league(), LEAGUE);
  expect(summary.facts?.map(({ text }) => text)).toEqual([
    "team.spent = sum(trip.cost)",
    "team.last_trip = max(trip.day)",
    "(team.stage = 'formed') = (count(trip) = 0)",
    "count(player) FILTER (WHERE player.post = 'captain') = 1",
    "trip.serial counts up from 501 by day within each team_id",
    "trip.day >= team.starts",
    "trip.day <= team.ends",
    "trip.cost <= team.budget",
  ]);
  expect(summary.warnings).toEqual([]);
  const squads = childrenOf(made.team, made.player, "team_id");
  for (const [i, trips] of childrenOf(made.team, made.trip, "team_id").entries()) {
    const { starts, ends, budget, spent, last_trip, stage } = made.team[i];
    const days = trips.toSorted((a, b) => a.serial - b.serial).map(({ day }) => day);
    expect([starts, ...days, ends]).toEqual([starts, ...days, ends].sort());
    expect(trips.map(({ serial }) => serial).sort()).toEqual(times(trips.length, (k) => 501 + k));
    expect([last_trip, stage === "formed"]).toEqual([days.at(-1) ?? null, trips.length === 0]);
    expect(trips.filter(({ cost }) => cost > budget)).toEqual([]);
    if (trips.length > 0) expect(spent).toBe(trips.reduce((all, { cost }) => all + cost, 0));
    else expect(spent).toBeGreaterThan(0);
    expect(squads[i].filter(({ post }) => post === "captain")).toHaveLength(1);
  }
  const teams = byId(made.team);
  expect(share(made.trip, ({ team_id, cost }) => cost === teams.get(team_id).budget)).toBeLessThan(0.03);
  expect(share(made.trip, ({ team_id, day }) => day === teams.get(team_id).starts)).toBeLessThan(0.12);
});

test("serial numbers may have a prefix, or gaps", async () => {
  const { team, trip } = league();
  const tables = { team: keyed(), trip: LEAGUE.trip };
  const coded = trip.map(({ id, team_id, day, serial }) => ({
    id,
    team_id,
    day,
    serial: `T-00${Number(serial) - 500}`,
  }));
  const data = { team: team.map(({ id }) => ({ id })), trip: coded.filter((_, row) => row % 11 > 0) };
  const { made, summary } = await synthesizeRows(data, tables);
  expect(summary.facts).toMatchObject([{ text: "trip.serial counts up from 1 by day within each team_id" }]);
  for (const trips of childrenOf(made.team, made.trip, "team_id")) {
    const sorted = trips.toSorted((a, b) => a.serial.localeCompare(b.serial));
    expect(sorted.map(({ serial }) => serial)).toEqual(times(trips.length, (k) => `T-00${k + 1}`));
    expect(sorted.map(({ day }) => day)).toEqual(trips.map(({ day }) => day).sort());
  }
});

test("completion keeps found bounds, and computes the totals of new parents", async () => {
  const { team, trip } = league();
  const tables = { team: keyed(), trip: LEAGUE.trip };
  const data = { team: team.filter((_, row) => row % 6 !== 1), trip };
  const made = rowsOf(await complete(data, { ...BRIEFLY, schema: { tables } }));
  expect(made.team).toHaveLength(team.length);
  for (const [i, trips] of childrenOf(made.team, made.trip, "team_id").entries()) {
    const { starts, ends, budget, spent } = made.team[i];
    expect(trips.filter(({ day, cost }) => day < starts || day > ends || cost > budget)).toEqual([]);
    if (trips.length > 0) expect(spent).toBe(trips.reduce((all, { cost }) => all + cost, 0));
  }
});

test("the summary lists a declared rule, and warns of an ignored fact that does not exist", async () => {
  const { team, trip } = league();
  const ignoreFacts = ["trip.cost <= team.budget", "cost < 3"];
  const tables = { team: keyed(), trip: { ...LEAGUE.trip, ignoreFacts } };
  const { summary } = await synthesizeRows({ team, trip }, tables, { rule: "count(trip) <= 9" });
  expect(summary.tables?.[0].rulesAcross).toEqual(["count(trip) <= 9"]);
  expect(summary.warnings).toEqual([expect.stringContaining('names "cost < 3", which is no fact')]);
});

test("a fact that one row breaks is listed with its rule, and a schema switches one off", async () => {
  const data = league();
  const trip = data.trip.with(0, { ...data.trip[0], day: dayAfter(-1) });
  const tables = { ...LEAGUE, trip: { ...LEAGUE.trip, ignoreFacts: ["trip.cost<=team.budget"] } };
  const { facts, schema, tables: described } = await inspect({ ...data, trip }, { schema: { tables } });
  expect(facts?.filter(({ text }) => /starts|budget/.test(text))).toEqual([]);
  expect(described.find(({ name }) => name === "trip")?.rules).toMatchObject([
    { sql: "trip.day >= team.starts", kept: false, brokenBy: 1, rows: trip.length },
    { sql: "trip.cost <= team.budget", kept: false, ignored: true },
  ]);
  expect(schema.tables?.trip.ignoreFacts).toEqual(["trip.cost <= team.budget"]);
});

test("a copied date follows another parent's, and a distant ancestor is named once", async () => {
  const random = new Random("copied");
  const firm = numbered(times(10, () => ({ founded: dayAfter(random.below(300)) })));
  const after = (day: unknown, most: number): string =>
    dayAfter((Date.parse(String(day)) - Date.parse(dayAfter(0))) / 864e5 + random.below(most));
  const part = numbered(times(60, (i) => ({ firm_id: 1 + (i % 10), listed: after(firm[i % 10].founded, 200) })));
  const job = numbered(times(80, (i) => ({ firm_id: 1 + (i % 10), day: after(part[i % 60].listed, 100) })));
  const usable = ({ firm_id, day }: Row): Row[] => part.filter((own) => own.firm_id === firm_id && own.listed <= day);
  const use = numbered(
    job.flatMap((own) =>
      usable(own)
        .slice(0, 2)
        .map(({ id }) => ({ job_id: own.id, part_id: id, day: own.day })),
    ),
  );
  const step = numbered(use.map(({ id, day }) => ({ use_id: id, day: after(day, 40) })));
  const tables = {
    firm: keyed(),
    part: keyed("firm"),
    job: keyed("firm"),
    use: keyed("job", "part"),
    step: keyed("use"),
  };
  const { made, summary } = await synthesizeRows({ firm, part, job, use, step }, tables, { histories: false });
  const texts = summary.facts?.map(({ text }) => text) ?? [];
  expect(texts).toEqual(
    expect.arrayContaining(["use.day = job.day", "use.day >= part.listed", "step.day >= firm.founded"]),
  );
  expect(new Set(texts).size).toBe(texts.length);
  const [jobs, parts] = [made.job, made.part].map(byId);
  expect(made.use.length).toBeGreaterThan(0.9 * use.length);
  expect(
    made.use.filter(({ job_id, part_id, day }) => day !== jobs.get(job_id).day || day < parts.get(part_id).listed),
  ).toEqual([]);
});

test("independent columns have no facts", async () => {
  for (let seed = 0; seed < 12; seed++) {
    const random = new Random("independent", seed);
    const cells = (): Row => ({
      day: dayAfter(random.below(100) + 40 * random.below(3)),
      size: random.below(2 + 20 * seed),
      cost: Math.round(100 * Math.exp(3 * random.uniform())) / 100,
      kind: "aaabbc"[random.below(6)],
      flag: random.below(4) === 0,
      note: random.below(3) ? null : random.below(50),
    });
    const parents = 8 + 10 * seed;
    const team = numbered(times(parents, cells));
    const trip = numbered(times(2 * parents, () => ({ team_id: 1 + random.below(parents), ...cells() })));
    expect(await textsOf({ team, trip }, { team: keyed(), trip: keyed("team") })).toEqual([]);
  }
});
