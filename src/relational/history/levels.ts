/** Facts from row to row that are met by masking: the levels that may not come next are ruled out before sampling. */

import { getOrInsert, indices } from "../../base/arrays.js";
import { type HistoryFact, type Meaning, numberIn, ORDER_TESTS } from "../../constraints/history/facts.js";
import { AllowedPaths } from "../../constraints/history/paths.js";
import type { KnownCells } from "../../diffusion/known.js";
import { listValues, type TableModel } from "../../synthesizer/table-model.js";
import { cellAt } from "../../table/column.js";
import type { HistoryRow, Memory, Past } from "./memory.js";

/** Which values of a column may come next. It is the same function for the same situation, or undefined for any. */
type Choice = (past: Past, left: number | undefined) => ((meaning: Meaning) => boolean) | undefined;

function choiceOf(fact: HistoryFact): Choice | undefined {
  const tests = new Map<Meaning, (meaning: Meaning) => boolean>();
  if (fact.kind === "steps") {
    const paths = new AllowedPaths(fact);
    return ({ last }, left) => {
      const flags = paths.allowedAfter(last?.meanings[fact.column], left);
      return flags === undefined
        ? flags
        : getOrInsert(tests, flags, () => (level) => flags[fact.levels.indexOf(level)] !== "0");
    };
  }
  if (fact.kind !== "order" || fact.base !== fact.column) return undefined;
  return ({ numbers }) => {
    const before = numbers[fact.column];
    return getOrInsert(tests, before, () => (level) => ORDER_TESTS[fact.is](numberIn(level), before));
  };
}

export class NextLevels {
  readonly #masks: {
    column: number;
    choice: Choice;
    mask(allows: (meaning: Meaning) => boolean): Uint8Array;
    first: number;
  }[];

  constructor(
    memory: Memory,
    private readonly model: TableModel,
  ) {
    this.#masks = memory.spec.facts.flatMap((fact) => {
      const { column } = fact;
      const [choice, codec, parts] = [choiceOf(fact), model.codecOf(column), model.partsOf(column)];
      const slot = model.diffusion.layout.slots[parts[0]];
      if (!choice || !codec || parts.length !== 1 || slot.kind !== "code") return [];
      const { columns } = listValues(codec);
      const [encoded] = codec.encode(columns);
      const own = columns[codec.columns.indexOf(column)];
      const cache = new Map<unknown, Uint8Array>();
      const mask = (allows: (meaning: Meaning) => boolean): Uint8Array =>
        getOrInsert(cache, allows, () => {
          const flags = new Uint8Array(slot.prior.length);
          for (const level of indices(own.codes.length))
            if (encoded.kind === "code" && allows(memory.readers[column](cellAt(own, level))))
              flags[encoded.codes[level]] = 1;
          return flags;
        });
      return { column, choice, mask, first: slot.firstLevel };
    });
  }

  /** Rules levels out in a row of `known`, unless no level would be left. */
  restrict(past: Past, left: number | undefined, known: KnownCells, row: number): void {
    for (const { choice, mask, first } of this.#masks) {
      const allows = choice(past, left);
      if (!allows) continue;
      const flags = mask(allows);
      const allowed = known.arrays.allowed.subarray(row * this.model.diffusion.layout.levels + first);
      let remaining = 0;
      for (let code = 0; code < flags.length; code++) remaining += flags[code] * allowed[code];
      if (remaining > 0) for (let code = 0; code < flags.length; code++) allowed[code] *= flags[code];
    }
  }

  /** Whether a row keeps to the levels, as that of a denoiser which takes no masks may not. */
  allows(past: Past, left: number | undefined, { meanings }: HistoryRow): boolean {
    return this.#masks.every(({ column, choice }) => choice(past, left)?.(meanings[column]) ?? true);
  }
}
