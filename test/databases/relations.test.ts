/** What rows have to do with their parents and their siblings, beyond valid keys. */
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { inspect, type Row } from "../../src/index.js";
import { correlation, expectNear, mean, share, times } from "../statistics.js";
import { byId, childrenOf, keyTo, synthesizeRows } from "./support.js";

const ID = { primaryKey: "id" };
const childOf = (...parents: string[]) => ({ ...ID, foreignKeys: parents.map((parent) => keyTo(parent)) });
const numbered = (rows: Row[]): Row[] => rows.map((row, i) => ({ id: i + 1, ...row }));

test("each account has one owner wherever it stood, only owners hold cards, and holders live where the account is", async () => {
  const random = new Random("bank");
  const town = numbered(["north", "east", "south", "west"].map((name) => ({ name })));
  const account = numbered(times(200, (i) => ({ town_id: 1 + (i % 4) })));
  const holders = account.flatMap(({ id, town_id }) =>
    random
      .shuffle(["owner", "proxy", "proxy"].slice(0, 1 + random.below(3)))
      .map((role) => ({ account_id: id, role, town_id })),
  );
  const person = numbered(holders.map(({ town_id }) => ({ town_id })));
  const holder = numbered(holders.map(({ account_id, role }, i) => ({ account_id, person_id: i + 1, role })));
  const card = numbered(
    holder.filter(({ role }) => role === "owner" && random.below(2)).map(({ id }) => ({ holder_id: id })),
  );
  const { made } = await synthesizeRows(
    { town, account, person, holder, card },
    {
      town: ID,
      account: childOf("town"),
      person: childOf("town"),
      holder: childOf("account", "person"),
      card: childOf("holder"),
    },
  );
  const families = childrenOf(made.account, made.holder, "account_id");
  expect(new Set(families.map((own) => own.filter(({ role }) => role === "owner").length))).toEqual(new Set([1]));
  const [accounts, people, roles] = [made.account, made.person, made.holder].map(byId);
  expect(new Set(made.card.map(({ holder_id }) => roles.get(holder_id)?.role))).toEqual(new Set(["owner"]));
  expect(new Set(made.holder.map(({ person_id }) => person_id)).size).toBe(made.holder.length);
  expect(
    share(made.holder, (row) => accounts.get(row.account_id)?.town_id === people.get(row.person_id)?.town_id),
  ).toBeGreaterThan(0.85);
});

test("siblings resemble each other in what their parent does not show", async () => {
  const random = new Random("albums");
  const album = numbered(times(150, () => ({})));
  const track = numbered(
    album.flatMap(({ id }) => {
      const usual = random.normal();
      return times(4, () => ({ album_id: id, length: Number((usual + 0.3 * random.normal()).toFixed(3)) }));
    }),
  );
  const { made } = await synthesizeRows({ album, track }, { album: ID, track: childOf("album") }, { steps: 120 });
  const families = childrenOf(made.album, made.track, "album_id");
  const [first, second] = [0, 1].map((place) => families.map((own) => Number(own[place].length)));
  expect(correlation(first, second)).toBeGreaterThan(0.75);
});

test("siblings choose parents of one family, if real ones do", async () => {
  const [album, basket] = [40, 60].map((count) => numbered(times(count, () => ({}))));
  const track = numbered(times(400, (i) => ({ album_id: 1 + Math.floor(i / 10) })));
  const pick = numbered(
    times(180, (i) => ({ basket_id: 1 + (i % 60), track_id: 1 + 10 * ((i % 60) % 40) + Math.floor(i / 20) })),
  );
  const tables = { album: ID, basket: ID, track: childOf("album"), pick: childOf("basket", "track") };
  const { made } = await synthesizeRows({ album, basket, track, pick }, tables);
  const tracks = byId(made.track);
  const albums = childrenOf(made.basket, made.pick, "basket_id").map(
    (own) => new Set(own.map((row) => tracks.get(row.track_id)?.album_id)),
  );
  expect(share(albums, ({ size }) => size === 1)).toBeGreaterThan(0.4);
});

test("siblings that lean to one parent are as mixed as real ones", async () => {
  const random = new Random("leaning");
  const [driver, depot] = [60, 6].map((count) => numbered(times(count, () => ({}))));
  const trip = numbered(
    times(2400, (i) => ({ driver_id: 1 + (i % 60), depot_id: 1 + (random.uniform() < 0.6 ? i % 6 : random.below(6)) })),
  );
  const { made } = await synthesizeRows(
    { driver, depot, trip },
    { driver: ID, depot: ID, trip: childOf("driver", "depot") },
  );
  const agreement = (drivers: Row[], trips: Row[]): number =>
    mean(
      childrenOf(drivers, trips, "driver_id").flatMap((own) =>
        own.map((a) => share(own, (b) => a.depot_id === b.depot_id)),
      ),
    );
  expectNear(agreement(made.driver, made.trip), agreement(driver, trip), 0.1);
});

test("a count, a sum that a rule builds on, and a grandparent's value in another spelling are kept", async () => {
  const random = new Random("totals");
  const client = numbered(times(40, () => ({ rate: (1 + random.below(9)) / 10 })));
  const item: Row[] = [];
  const bill = times(120, (i) => {
    const amounts = times(i % 4, () => 100 + random.below(900));
    item.push(...amounts.map((amount) => ({ bill_id: i + 1, amount, rate: Number(client[i % 40].rate).toFixed(2) })));
    const [net, fee] = [amounts.reduce((a, b) => a + b, 0), 1 + random.below(30)];
    return { id: i + 1, client_id: 1 + (i % 40), items: amounts.length, net, fee, gross: net + fee };
  });
  const data = { client, bill, item: numbered(item) };
  const tables = { client: ID, bill: childOf("client"), item: childOf("bill") };
  const { made, summary } = await synthesizeRows(data, tables);
  const texts = ["bill.items = count(item)", "bill.net = sum(item.amount)", "item.rate = client.rate"];
  expect(summary.facts?.map(({ text }) => text)).toEqual(texts);
  expect((await inspect(data, { schema: { tables } })).facts).toEqual(summary.facts);
  for (const [i, own] of childrenOf(made.bill, made.item, "bill_id").entries()) {
    const { client_id, items, net, fee, gross } = made.bill[i];
    expect([items, net, gross]).toEqual([
      own.length,
      own.reduce((all, { amount }) => all + Number(amount), 0),
      Number(net) + Number(fee),
    ]);
    for (const { rate } of own) expect(rate).toBe(Number(byId(made.client).get(client_id)?.rate).toFixed(2));
  }
});

test("timestamps follow the later of two parents, and a fact that one real row breaks is none", async () => {
  const random = new Random("times");
  const at = (minutes: number): string => new Date(Date.UTC(2024, 0, 1, 0, minutes)).toISOString().replace(".000", "");
  const starts = times(60, () => random.below(400_000));
  const [user, topic] = [0, 30].map((from) => numbered(times(30, (i) => ({ since: at(starts[from + i]) }))));
  const post = numbered(
    times(150, () => {
      const [a, b] = [random.below(30), random.below(30)];
      return { user_id: a + 1, topic_id: b + 1, sent: at(Math.max(starts[a], starts[30 + b]) + random.below(5000)) };
    }),
  );
  const tables = { user: ID, topic: ID, post: childOf("user", "topic") };
  const { made } = await synthesizeRows({ user, topic, post }, tables);
  const [users, topics] = [made.user, made.topic].map(byId);
  for (const { user_id, topic_id, sent } of made.post) {
    expect(sent).toMatch(/^2024-\d\d-\d\dT\d\d:\d\d:00Z$/);
    expect([users.get(user_id)?.since, topics.get(topic_id)?.since, sent].sort().at(-1)).toBe(sent);
  }
  const broken = { user, topic, post: post.with(0, { ...post[0], sent: at(-1) }) };
  expect((await inspect(broken, { schema: { tables } })).facts).toEqual([]);
});
