import type { Random } from "../base/random.js";
import type { Encoded } from "../codec/codec.js";
import type { Named, Shape } from "../tensor/graph.js";
import type { Arrays } from "../tensor/program.js";
import { zeros } from "../tensor/program.js";
import type { Layout } from "./layout.js";

export function knownShapes(layout: Layout, size: number): Named<Shape> {
  return { known: [size, layout.scores], mask: [size, layout.scores], allowed: [size, layout.levels] };
}

/** The cells that a block of rows is conditioned on, and the levels that are ruled out. It starts empty. */
export class KnownCells {
  /** In the shapes of `knownShapes`. */
  readonly arrays: Arrays;
  readonly #layout: Layout;

  constructor(layout: Layout, size: number) {
    this.#layout = layout;
    this.arrays = zeros(knownShapes(layout, size));
    this.clear();
  }

  clear(): void {
    this.arrays.mask.fill(0);
    this.arrays.known.fill(0);
    this.arrays.allowed.fill(1);
  }

  /** Fixes a part of a row to a normal score or a code. */
  fix(row: number, part: number, value: number): void {
    const slot = this.#layout.slots[part];
    if (slot.kind === "rank") {
      this.arrays.known[row * this.#layout.scores + slot.start] = value;
      this.arrays.mask[row * this.#layout.scores + slot.start] = 1;
    } else if (value >= 0) {
      const first = row * this.#layout.levels + slot.firstLevel;
      for (let code = 0; code < slot.prior.length; code++) this.arrays.allowed[first + code] = code === value ? 1 : 0;
    }
  }

  /** Fixes a part of a row to its value in row `source` of some encoded rows. */
  copy(row: number, part: number, from: Encoded, source: number, random: Random): void {
    this.fix(row, part, from.kind === "rank" ? this.#layout.scoreOf(from, source, random) : from.codes[source]);
  }

  /** Like `copy`, unless the part is fixed already or that level is ruled out. */
  suggest(row: number, part: number, from: Encoded, source: number, random: Random): void {
    const { scores, levels, slots } = this.#layout;
    const slot = slots[part];
    const isFree =
      slot.kind === "rank"
        ? !this.arrays.mask[row * scores + slot.start]
        : from.kind === "code" && this.arrays.allowed[row * levels + slot.firstLevel + from.codes[source]] > 0;
    if (isFree) this.copy(row, part, from, source, random);
  }

  /** Rules out the levels of a code whose entries in `present` are 0. */
  restrict(row: number, part: number, present: Uint8Array): void {
    const slot = this.#layout.slots[part];
    if (slot.kind === "code") this.arrays.allowed.set(present, row * this.#layout.levels + slot.firstLevel);
  }

  /** Rules out further levels of a code, unless that would leave none. */
  narrow(row: number, part: number, present: Uint8Array): void {
    const slot = this.#layout.slots[part];
    if (slot.kind === "rank") return;
    const first = row * this.#layout.levels + slot.firstLevel;
    const both = present.map((flag, code) => flag * this.arrays.allowed[first + code]);
    if (both.includes(1)) this.restrict(row, part, both);
  }

  /** Keeps a part null, or keeps it from being null, unless that would leave no level. */
  holdNull(row: number, part: number, isNull: boolean): void {
    const slot = this.#layout.slots[part];
    if (slot.kind === "code")
      this.narrow(
        row,
        part,
        Uint8Array.from(slot.prior, (_, code) => Number(slot.nulls.includes(code) === isNull)),
      );
  }

  /** Rules out the levels of a part that mean null. */
  ruleOutNull(row: number, part: number): void {
    const slot = this.#layout.slots[part];
    if (slot.kind === "rank") return;
    for (const code of slot.nulls) this.arrays.allowed[row * this.#layout.levels + slot.firstLevel + code] = 0;
  }

  /** Whether a level other than null is still allowed. */
  mayBePresent(row: number, part: number): boolean {
    const slot = this.#layout.slots[part];
    if (slot.kind === "rank") return true;
    const first = row * this.#layout.levels + slot.firstLevel;
    return slot.prior.some((_, code) => this.arrays.allowed[first + code] > 0 && !slot.nulls.includes(code));
  }
}
