/** Puts JSON together from the fields that the denoiser drew, the fields that it left open, and fake values. */

import { Random, type RandomKey, WeightedChoice } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { inChosenLocale, rowFakers } from "../../pii/fill.js";
import { ABSENT, type JsonChild, type JsonMember, MOST_JSON_VALUES } from "../../pii/json/fields.js";
import { holdsJson, type ScalarKind, textsInJson } from "../../pii/nested.js";
import { type FakeMaker, fakesByRow, fitFakeColumn, JSON_HINT, keptBy, type RowFaker } from "../../pii/placeholders.js";
import { type Cell, cellAt } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isPlaceholder, PLACEHOLDER } from "../../table/spelling.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import type { Codec } from "../codec.js";
import { flatRowOf } from "./codec.js";
import { type GroupSlot, JsonLayout } from "./layout.js";
import { orderKeeper } from "./orderings.js";
import { fitJson } from "./spec.js";

/** For an item that its list lacks so far, or for a cell within its column's length. */
const ATTEMPTS = 20;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;

function spellScalar(kind: ScalarKind, cell: Cell): string {
  const text = String(cell ?? "");
  if (kind === "string") return JSON.stringify(text);
  if (kind === "boolean") return String(text === "true");
  // A fake number may have leading zeros, or another letter in place of its exponent's.
  return NUMBER.test(text) ? text : (/[1-9]\d*(?:\.\d+)?/.exec(text)?.[0] ?? "0");
}

interface WriterOptions {
  readonly name: string;
  readonly schema: ColumnSchema;
  readonly key: RandomKey;
  /** The real cells, whose values no fake should repeat. */
  readonly real?: readonly Cell[];
}

/** Listing a codec's values is slow, and a model is sampled many times. */
const DRAWS = new WeakMap<Codec, (random: Random) => Cell[]>();

class JsonWriter {
  readonly #fakes: readonly ReadonlyMap<number, RowFaker>[];
  readonly #orderKeepers: readonly ((cells: Cell[]) => void)[];
  readonly #random: Random;
  readonly #separators: readonly [comma: string, colon: string];
  #flat: readonly Cell[] = [];
  #valuesLeft = 0;

  constructor(
    private readonly layout: JsonLayout,
    private readonly options: WriterOptions,
    run: Pick<Run, "warn">,
  ) {
    const { name, key, real } = options;
    const { groups, isSpaced } = layout.spec;
    const taken = real && groups.some(({ standIns }) => standIns.length > 0) ? real.flatMap(textsInJson) : [];
    const cells = [...new Set(taken)];
    this.#fakes = groups.map(({ columns, standIns }, group) => {
      const spec = {
        standIns,
        columns: inChosenLocale(
          columns.map(({ schema }) => ({ name, schema })),
          options.schema,
        ),
      };
      return rowFakers(spec, { key: [...key, group], real: columns.map(() => ({ cells })) }, run);
    });
    this.#orderKeepers = groups.map(({ orderings, columns }) => orderKeeper(orderings, columns));
    this.#random = new Random(...key, "fields");
    this.#separators = isSpaced ? [", ", ": "] : [",", ":"];
  }

  #draw(codec: Codec): Cell[] {
    const sampler = () => {
      const { columns, weights } = codec.values([]);
      const choice = new WeightedChoice(weights);
      return (random: Random): Cell[] => {
        const row = choice.draw(random);
        return columns.map((column) => cellAt(column, row));
      };
    };
    const draw = DRAWS.get(codec) ?? sampler();
    DRAWS.set(codec, draw);
    return draw(this.#random);
  }

  /** The JSON of each member in one row of a group, or undefined where it is absent. Fake values go by `number`. */
  #row(group: number, slot: GroupSlot | undefined, number: number): (string | undefined)[] {
    const cells: Cell[] = [];
    for (const [i, codec] of this.layout.codecs[group].entries()) {
      const place = slot?.places[i] ?? this.#flat.length;
      const own =
        (this.#flat[place] ?? null) === null
          ? this.#draw(codec)
          : this.#flat.slice(place, place + codec.columns.length);
      for (const [j, at] of codec.columns.entries()) cells[at] = own[j];
    }
    this.#orderKeepers[group](cells);
    this.#valuesLeft -= cells.length + 1;
    const cellOf = (position: number): Cell => cells[position];
    return this.layout.spec.groups[group].members.map((member, at) => {
      const cell = cells[at];
      const fake = isPlaceholder(cell)
        ? this.#fakes[group].get(at)?.(number, cell.slice(PLACEHOLDER.length), cellOf)
        : cell;
      return this.#value(member, fake ?? null, slot, number);
    });
  }

  #value(
    { scalar, children }: JsonMember,
    cell: Cell,
    slot: GroupSlot | undefined,
    number: number,
  ): string | undefined {
    if (scalar) return spellScalar(scalar, cell);
    const child = children.find(({ kind }) => kind === cell);
    if (!child) return cell === ABSENT ? undefined : "null";
    const [comma, colon] = this.#separators;
    const row = this.#row(child.group, slot?.children.get(child.group)?.[0], number);
    if (child.kind !== "object" && child.kind !== "list") return row[0];
    const { members } = this.layout.spec.groups[child.group];
    const entries = child.items
      ? this.#items(child.items, Number(row[0]), slot, number)
      : row.map((value, at) => (child.kind === "list" ? [value] : [JSON.stringify(members[at].key), value]));
    const text = entries.flatMap((entry) => (entry.length === 0 || entry.includes(undefined) ? [] : entry.join(colon)));
    return child.kind === "list" ? `[${text.join(comma)}]` : `{${text.join(comma)}}`;
  }

  #items(items: NonNullable<JsonChild["items"]>, count: number, parent: GroupSlot | undefined, number: number) {
    const { group, most, areDistinct } = items;
    const [rows, seen] = [[] as (string | undefined)[][], new Set<string | undefined>()];
    for (let i = 0; i < Math.min(count, most) && this.#valuesLeft > 0; i++) {
      const own = (number * most + i) % Number.MAX_SAFE_INTEGER;
      let row = this.#row(group, parent?.children.get(group)?.[i], own);
      // A fake value that repeats needs another number.
      for (let attempt = 1; areDistinct && seen.has(row[0]) && attempt < ATTEMPTS; attempt++)
        row = this.#row(group, undefined, own + attempt);
      const isRepeatedKey = row.length > 1 && seen.has(row[0]);
      if (!isRepeatedKey) rows.push(row);
      seen.add(row[0]);
    }
    return rows;
  }

  /** Depends on the key, the row's number and its flat row alone. */
  write(number: number, flat: readonly Cell[]): string {
    const { maxLength = Infinity } = this.options.schema;
    this.#random.seek(number);
    for (let attempt = 0; ; attempt++) {
      // A cell that is too long gets shorter lists, and in the end other fields.
      [this.#flat, this.#valuesLeft] = [
        2 * attempt < ATTEMPTS ? flat : [],
        Math.min(MOST_JSON_VALUES, maxLength / 2 ** attempt),
      ];
      const [text = "{}"] = this.#row(0, this.layout.root, number);
      if (text.length <= maxLength) return text;
      if (attempt === ATTEMPTS) return text[0] + text.slice(-1);
    }
  }
}

/**
 * Extends the fake values of a column to the placeholders of its JSON. Where they go with an id that repeats, rows of
 * one `number` must get the same cell, and so the fields that were drawn with each row are not used.
 */
export function withJson(
  make: FakeMaker,
  layout: JsonLayout,
  options: WriterOptions & { readonly repeats?: boolean },
  run: Pick<Run, "warn">,
): FakeMaker {
  const writer = new JsonWriter(layout, options, run);
  return (number, hint = "") => {
    const flat = flatRowOf(hint, layout);
    return flat ? writer.write(number, options.repeats ? [] : flat) : make(number, hint);
  };
}

/** Fake values for a real column without a model, as examples or to try a rule on. They are JSON if most replaced ones are. */
export function trialFakes(column: TypedColumn, position: number, key: RandomKey, real?: readonly Cell[]): FakeMaker {
  const fake = fitFakeColumn(column, position);
  const [make, kept] = [fakesByRow(fake, column, key, { real }), new Set(keptBy(fake))];
  const cells = presentCells(column).filter((cell) => !kept.has(cell));
  const spec = 2 * cells.filter(holdsJson).length >= cells.length ? fitJson(column, position) : undefined;
  if (!spec) return make;
  const write = withJson(make, new JsonLayout(spec), { ...column, key, real }, { warn() {} });
  return (row) => write(row, JSON_HINT);
}
