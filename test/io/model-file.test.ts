import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Model } from "../../src/api/model.js";
import { Random } from "../../src/base/random.js";
import { fit, loadModel, RelddpmError, Table } from "../../src/index.js";
import { decodeModel, encodeModel, MODEL_VERSION } from "../../src/io/model-file.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import type { TableModel } from "../../src/synthesizer/table-model.js";
import { times } from "../statistics.js";
import { failure, readTable, scratchFile, scratchFolder } from "../support.js";
import { customers, fitSmall, smallPreset, toCsv } from "../tables.js";

const VERSION_AT = 8;
const LENGTH_AT = 12;
const HEADER_AT = 16;
const CHECKSUM_BYTES = 32;

let model: TableModel;
let bytes: Buffer;
beforeAll(async () => {
  const rows = customers(60).map((row, i) => ({
    ...row,
    tiny: (i + 1) * 1.1e-9,
    big: 2n ** 62n + BigInt(i) * 99_991n,
  }));
  model = await fitSmall(Table.fromObjects(rows), 5, smallPreset(4));
  bytes = Buffer.from(encodeModel({ tables: [model] }));
});

const headerEnd = (): number => HEADER_AT + bytes.readUInt32LE(LENGTH_AT);
const headerText = (): string => bytes.toString("utf8", HEADER_AT, headerEnd());

/** A file whose checksum is right, whatever it holds. */
function assemble(header: string, weights = bytes.subarray(headerEnd(), -CHECKSUM_BYTES)): Buffer {
  const body = Buffer.concat([bytes.subarray(0, HEADER_AT), Buffer.from(header), weights]);
  body.writeUInt32LE(Buffer.byteLength(header), LENGTH_AT);
  return Buffer.concat([body, createHash("sha256").update(body).digest()]);
}

function expectRefusal(contents: Uint8Array, message: RegExp): void {
  expect(() => decodeModel(contents, "the file")).toThrow(expect.objectContaining(failure("invalid_model", message)));
}

test("a model comes back whole, from any offset in a buffer, and encodes to the same bytes", () => {
  const [loaded] = decodeModel(Buffer.concat([Buffer.of(0), bytes]).subarray(1), "the file").tables;
  expect(loaded.spec).toEqual(model.spec);
  expect(loaded.weights).toEqual(model.weights);
  expect(bytes.equals(encodeModel({ tables: [loaded] }))).toBe(true);
  expect(bytes.equals(assemble(headerText()))).toBe(true);
});

test("the paper's architecture and a table with nothing to learn come back too", async () => {
  const paper = {
    ...smallPreset(),
    name: PRESETS.paper.name,
    architecture: { kind: "paper" as const, embedding: 4, widths: [4], samplerSteps: 10 },
  };
  const models = [
    await fitSmall(Table.fromObjects(customers(20)), 2, paper),
    await fitSmall(Table.fromObjects([{ a: 1 }]), 2),
  ];
  for (const own of models) {
    const [loaded] = decodeModel(encodeModel({ tables: [own] }), "the file").tables;
    expect([loaded.spec, loaded.weights]).toEqual([own.spec, own.weights]);
  }
});

test("one seed gives the same bytes before and after saving, and the file does not hold the seed", async () => {
  const folder = scratchFolder();
  const [saved, written, before, after, other] = ["a.relddpm", "b.relddpm", "1.csv", "2.csv", "3.csv"].map((name) =>
    join(folder, name),
  );
  const input = scratchFile(toCsv(customers(60)).replaceAll(",", ";").replaceAll("\n", "\r\n"));
  const options = { preset: "fast", steps: 5, seed: 987_654_321 } as const;
  const fitted = await fit(input, options);
  await fitted.save(saved);
  await fit(input, { ...options, output: written });
  expect(readFileSync(saved).equals(readFileSync(written))).toBe(true);
  expect(readFileSync(saved, "latin1")).not.toContain(String(options.seed));

  await fitted.sample({ seed: 2, output: before });
  await (await loadModel(saved)).sample({ seed: 2, output: after });
  await fitted.sample({ seed: 3, output: other });
  expect(readFileSync(after, "utf8")).toBe(readFileSync(before, "utf8"));
  expect(readFileSync(other, "utf8")).not.toBe(readFileSync(before, "utf8"));
  expect((await readTable(after)).dialect).toMatchObject({ separator: ";", lineEnd: "\r\n" });
});

test("a file that is cut short anywhere, or goes on, is refused", () => {
  const random = new Random("cuts");
  for (const length of [...times(60, (i) => i), ...times(100, () => random.below(bytes.length)), bytes.length - 1]) {
    expectRefusal(bytes.subarray(0, length), length < VERSION_AT ? /not a relddpm model/ : /is damaged/);
  }
  expectRefusal(Buffer.concat([bytes, Buffer.of(0)]), /is damaged/);
});

test("a flipped bit anywhere is noticed", () => {
  const random = new Random("flips");
  for (const at of [...times(HEADER_AT, (i) => i), ...times(200, () => random.below(bytes.length)), bytes.length - 1]) {
    expectRefusal(bytes.with(at, bytes[at] ^ (1 << random.below(8))), /^the file /);
  }
});

test("a newer file asks for an upgrade, and another kind of file says that it is no model", async () => {
  const newer = Buffer.from(bytes);
  newer.writeUInt32LE(MODEL_VERSION + 1, VERSION_AT);
  expectRefusal(newer, new RegExp(`format version ${MODEL_VERSION + 1}.*upgrade`));
  await expect(loadModel(scratchFile("a,b\n1,2\n"))).rejects.toMatchObject(
    failure("invalid_model", /table\.csv" is not a relddpm model/),
  );
  await expect(loadModel(join(scratchFolder(), "gone"))).rejects.toMatchObject(failure("cannot_read", /no such file/));
});

test("contents that disagree are refused, though the checksum is right", () => {
  const weights = Buffer.from(bytes.subarray(headerEnd(), -CHECKSUM_BYTES));
  expectRefusal(assemble("{"), /not JSON/);
  expectRefusal(assemble(headerText(), weights.subarray(4)), /size does not match/);
  expectRefusal(assemble(headerText().replace('"width":4', '"width":8192')), /weights do not match/);
  const withStudent = (levels: number[]): Buffer =>
    assemble(headerText().replace('"architecture":', `"student":${JSON.stringify({ levels })},"architecture":`));
  expectRefusal(withStudent([1, 0.5]), /weights do not match/);
  expectRefusal(withStudent([0.5, 1]), /expected descending levels/);
  expectRefusal(assemble(headerText().replace('"column":0', '"column":1')), /codecs do not match/);
  expectRefusal(assemble(headerText().replace('"column":0', '"column":99')), /codecs do not match/);
  weights.writeFloatLE(Number.NaN, 0);
  expectRefusal(assemble(headerText(), weights), /not finite/);
});

test("a header that is changed at random gives valid rows or an expected failure", async () => {
  type Node = Record<string, unknown>;
  const placesIn = (node: Node): [Node, string][] =>
    Object.entries(node).flatMap(([key, child]): [Node, string][] => [
      [node, key],
      ...(typeof child === "object" && child !== null ? placesIn(child as Node) : []),
    ]);
  const numbers = [0, 1, -1, 2, 0.5, 100, 340, -308, 1e9, 2 ** 53 - 1, 5e-324, 1.7e308, -1.7e308];
  const others = [
    undefined,
    null,
    true,
    false,
    "",
    "__proto__",
    "paper",
    "category",
    "date",
    "bigint",
    "ignore",
    [],
    {},
  ];
  const random = new Random("fuzz");
  const outcomes = { refused: 0, sampled: 0 };
  for (let round = 0; round < 200; round++) {
    const header = JSON.parse(headerText());
    const places = placesIn(header);
    const [node, key] = places[random.below(places.length)];
    const [donor, donated] = places[random.below(places.length)];
    const choices =
      typeof node[key] === "number" && random.below(4) > 0 ? numbers : [...others, structuredClone(donor[donated])];
    node[key] = choices[random.below(choices.length)];
    const change = `${key} = ${JSON.stringify(node[key])}`;
    let table: Table;
    try {
      table = await new Model(decodeModel(assemble(JSON.stringify(header)), "the file").tables).sample({
        rows: 50,
        seed: 1,
        threads: 1,
      });
    } catch (error) {
      expect(error, change).toBeInstanceOf(RelddpmError);
      outcomes.refused++;
      continue;
    }
    const cells = table.toObjects().flatMap(Object.values);
    expect(
      cells.filter((cell) => /NaN|Infinity|undefined/.test(String(cell))),
      change,
    ).toEqual([]);
    outcomes.sampled++;
  }
  expect(Math.min(outcomes.refused, outcomes.sampled)).toBeGreaterThan(10);
});
