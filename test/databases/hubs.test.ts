import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type Database, fit, type Row } from "../../src/index.js";
import { expectNear, share, times } from "../statistics.js";
import { BRIEFLY, byId, keyTo, rowsOf, sortedCounts } from "./support.js";

const tables = { port: { primaryKey: "id" }, call: { primaryKey: "id", foreignKeys: [keyTo("port")] } };
const SEAS = ["north", "south", "east", "west"];

/** The first `hubs` ports have all calls. Three in four of them lie in the north and the rest in the south. */
function shipping(hubs: number): Record<string, Row[]> {
  const random = new Random("shipping");
  const port = times(600, (id) => ({
    id,
    sea: id < hubs ? SEAS[Number(id % 4 === 3)] : SEAS[random.below(4)],
    depth: random.below(id < hubs ? 100 : 500),
  }));
  const call = times(450, (id) => ({ id, port_id: id % hubs, tons: random.below(900) }));
  return { port, call };
}

/** The port of each call, in a few samples of a model that has learned nothing. */
async function portsCalled(real: Record<string, Row[]>): Promise<Row[][]> {
  const model = await fit<Database>(real, { ...BRIEFLY, schema: { tables } });
  const samples: Row[][] = [];
  for (const seed of [1, 2, 3]) {
    const made = rowsOf(await model.sample({ seed, threads: 1 }));
    expect(sortedCounts(made.port, made.call, "port_id")).toEqual(sortedCounts(real.port, real.call, "port_id"));
    const ports = byId(made.port);
    samples.push(made.call.map(({ port_id }) => ports.get(port_id) as Row));
  }
  return samples;
}

test("children get the kinds of hub that real children have", async () => {
  for (const ports of await portsCalled(shipping(40))) {
    expectNear(
      share(ports, ({ sea }) => sea === "north"),
      0.75,
      0.05,
    );
    expect(share(ports, ({ sea }) => sea === "east" || sea === "west")).toBeLessThan(0.05);
    expect(share(ports, ({ depth }) => Number(depth) < 170)).toBeGreaterThan(0.9);
  }
});

test("a handful of hubs is not imitated, since their shares would describe each of them", async () => {
  const ports = (await portsCalled(shipping(7))).flat();
  expect(share(ports, ({ sea }) => sea === "east" || sea === "west")).toBeGreaterThan(0.1);
});
