/** Looks ahead along allowed steps, so that a history reaches an allowed end in exactly the rows that it has left. */

import { getOrInsert } from "../../base/arrays.js";
import type { FactOf, Meaning } from "./facts.js";

const both = (a: string, b: string): string => [...a].map((flag, i) => (flag === "1" ? b[i] : "0")).join("");

export class AllowedPaths {
  /** For 0, 1, … rows left, the levels that can still end in time. From `#loop` on the list repeats. */
  readonly #viable: string[];
  readonly #loop: number;
  /** The levels that some step leads on from. */
  readonly #leadingOn: string;
  readonly #allowed = new Map<string, string | undefined>();

  constructor(readonly fact: FactOf<"steps">) {
    this.#leadingOn = fact.next.map((next) => Number(next.includes("1"))).join("");
    const seen = new Map<string, number>();
    let viable = fact.last;
    // No list of real steps takes this long to repeat, and a forged one must not hang.
    while (!seen.has(viable) && seen.size < 10_000) {
      seen.set(viable, seen.size);
      const later = viable;
      viable = fact.next.map((next) => Number(both(next, later).includes("1"))).join("");
    }
    [this.#viable, this.#loop] = [[...seen.keys()], seen.get(viable) ?? 0];
  }

  #viableWith(left: number): string {
    const cycle = this.#viable.length - this.#loop;
    return this.#viable[left < this.#loop ? left : this.#loop + ((left - this.#loop) % cycle)];
  }

  /** Whether a history can have so many rows. */
  allowsLength(length: number): boolean {
    return length === 0 || both(this.fact.first, this.#viableWith(length - 1)).includes("1");
  }

  /**
   * A flag for each level that may follow `before`, which is undefined in a first row. `left` is undefined if the end is
   * open. Where no level leads to an allowed end, any allowed step will do. Undefined if there is none.
   */
  allowedAfter(before: Meaning | undefined, left: number | undefined): string | undefined {
    const { first, next, levels } = this.fact;
    const steps: string | undefined = before === undefined ? first : next[levels.indexOf(before)];
    if (steps === undefined) return undefined;
    const goingOn = left === undefined ? this.#leadingOn : this.#viableWith(left);
    return getOrInsert(this.#allowed, steps + goingOn, () =>
      [both(steps, goingOn), steps].find((flags) => flags.includes("1")),
    );
  }
}
