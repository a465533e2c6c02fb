/** Generating rows of given classes. */
import { countCodes, cumulativeSums, firstAbove, indices, sum } from "../base/arrays.js";
import type { Random, RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Encoded } from "../codec/codec.js";
import type { Trained } from "../diffusion/checkpoint.js";
import { trainClassController } from "../diffusion/class-controller.js";
import type { KnownCells } from "../diffusion/known.js";
import { drawScore, type Layout } from "../diffusion/layout.js";
import type { Budget } from "../diffusion/train.js";
import type { Classes } from "../schema/classes.js";
import { type Cells, cellAt } from "../table/column.js";
import type { Table } from "../table/table.js";
import { chooseThresholds } from "./decision-thresholds.js";
import { generate, type Request } from "./generate.js";
import type { Preset } from "./presets.js";
import type { Steering } from "./row-sampler.js";
import type { TableModel } from "./table-model.js";

interface ClassRequest extends Pick<Request, "reserved" | "unique"> {
  /** The real rows' columns, by their position in the model. */
  readonly columns: readonly Cells[];
  /** The label's position in the model, or -1 if the model lacks it. */
  readonly label: number;
  readonly classes: Classes;
  /** How many rows each real row stands for, if they are a training sample. */
  readonly weights?: Float32Array;
  /** How many rows to generate of each class. */
  readonly wanted: readonly number[];
  /** If the rows are a part of a table and are to be treated as that is: how many rows each class has there. */
  readonly wholeCounts?: readonly number[];
  /**
   * Default: it is chosen from the real rows, new rows must reach the decision threshold of their class, and those of a
   * small class are variations of its real rows.
   */
  readonly guidance?: number;
  readonly preset: Preset;
  readonly budget: Budget;
  readonly key: RandomKey;
}

/** A smaller class is not held to its constants and its categories: its new rows would be mere copies. */
const FEWEST_ROWS = 3;

/** From fewer rows than this the denoiser hardly learns a class, and its new rows would look like those of the others. */
const SMALL_CLASS = 200;
/** A variation keeps each column of its real row with this chance, and adds this much noise to a normal score. */
const VARIATION = { kept: 0.4, noise: 0.3 };

/** A small class may have a level that none of its rows has, if as many random rows would miss it more often than this. */
const CHANCE_OF_MISSING = 0.01;

/** Gives a new row some of the cells of a real one, `source`, and leaves the rest to the denoiser. */
function vary(
  units: Layout["units"],
  { parts, source }: { parts: readonly Encoded[]; source: number },
  known: KnownCells,
  row: number,
  random: Random,
): void {
  const { kept, noise } = VARIATION;
  for (const unit of units) {
    if (random.uniform() >= kept) continue;
    for (const part of unit) {
      const from = parts[part];
      if (from.kind === "code") known.suggest(row, part, from, source, random);
      else known.fix(row, part, Math.sqrt(1 - noise ** 2) * drawScore(from, source, random) + noise * random.normal());
    }
  }
}

/** What all real rows of a class have in common, which its new rows keep. */
interface ClassProfile {
  readonly rows: readonly number[];
  /** For each of the model's columns, whether it is constant. */
  readonly constant: boolean[];
  /** The parts of those columns that are ranks. */
  readonly ranks: number[];
  /** For each part that is a code, 1 at the levels that the class may have. */
  readonly levels: (Uint8Array | undefined)[];
}

function profileClasses(
  model: TableModel,
  { columns, label, classes }: ClassRequest,
  parts: readonly Encoded[],
  small: readonly boolean[],
): ClassProfile[] {
  const members = classes.cells.map((): number[] => []);
  for (const [row, which] of classes.ofRow.entries()) members[which]?.push(row);
  return members.map((rows, which) => {
    const isKept = (position: number): boolean => position === label || rows.length >= FEWEST_ROWS;
    const keptParts = new Set(columns.flatMap((_, position) => (isKept(position) ? model.partsOf(position) : [])));
    const isConstant = ({ codes }: Cells, position: number): boolean =>
      !model.isFaked(position) &&
      model.partsOf(position).length > 0 &&
      rows.every((row) => codes[row] === codes[rows[0]]);
    const constant = columns.map((column, at) => at === label || (isKept(at) && isConstant(column, at)));
    const ranks = columns
      .flatMap((_, position) => (constant[position] ? model.partsOf(position) : []))
      .filter((part) => parts[part].kind === "rank");
    const levels = parts.map((encoded, part) => {
      const slot = model.diffusion.layout.slots[part];
      if (slot.kind !== "code" || encoded.kind !== "code" || !keptParts.has(part)) return undefined;
      const counts = countCodes(
        rows.map((row) => encoded.codes[row]),
        slot.prior.length,
      );
      // Levels that occur once suggest that more rows would show further ones (Good, 1953).
      const isIncomplete = small[which] && counts.includes(1);
      const isMissedByChance = (share: number): boolean => share > 0 && (1 - share) ** rows.length > CHANCE_OF_MISSING;
      const present = Uint8Array.from(slot.prior, (share, code) =>
        Number(counts[code] > 0 || (isIncomplete && isMissedByChance(share))),
      );
      return present.includes(1) ? present : undefined;
    });
    return { rows, constant, ranks, levels };
  });
}

export interface ClassPlan {
  /** The controller's training, if one was needed. */
  readonly trained?: Trained;
  readonly guidance: number;
  /** Whether new rows must reach decision thresholds. */
  readonly isSelective: boolean;
  /** For each class, whether its new rows are variations of real ones. */
  readonly varied: readonly boolean[];
  /** Batches in the model's columns, with each row's class. */
  readonly batches: AsyncGenerator<{ rows: Table; classes: Uint32Array }>;
}

/**
 * Plans rows class by class, with the score `∇ log p(x) + guidance · ∇ log p(class | x)`. A model that takes the label
 * as a known cell supplies the first unit of guidance itself, by Bayes' rule, and a controller supplies the rest.
 */
export async function planClasses(model: TableModel, settings: ClassRequest, run: Run): Promise<ClassPlan> {
  const { columns, label, classes, preset, budget, key } = settings;
  const { diffusion } = model;
  const parts = model.encode(columns);
  const hidden = model.partsOf(label);
  const givesCells = settings.guidance !== 0 && diffusion.takesKnownCells;
  const hasOthers = hidden.length < diffusion.layout.slots.length;
  const isChosen = hasOthers && settings.guidance === undefined;
  const { wanted, wholeCounts = classes.counts } = settings;
  const small = Array.from(
    classes.counts,
    (count, which) =>
      isChosen && givesCells && wanted[which] > 0 && count >= FEWEST_ROWS && wholeCounts[which] < SMALL_CLASS,
  );
  const profiles = givesCells ? profileClasses(model, settings, parts, small) : [];
  const isGiven = (part: number): boolean =>
    parts[part].kind === "rank" || profiles.every(({ levels }) => levels[part]);
  const givesLabel = givesCells && !model.isFaked(label) && hidden.length > 0 && hidden.every(isGiven);

  const task = {
    data: { count: classes.ofRow.length, parts, weights: settings.weights },
    classes: classes.ofRow,
    classCount: classes.cells.length,
    hidden,
  };
  const units = diffusion.layout.units.map((unit) => unit.filter((part) => !hidden.includes(part)));
  const thresholds = isChosen
    ? await chooseThresholds(model, task, { wanted, small }, { key: [...key, "borders"], run })
    : undefined;
  const guidance = settings.guidance ?? thresholds?.guidance ?? 1;
  const weight = guidance - Number(givesLabel);
  const steering: Steering[] = [];
  let trained: Trained | undefined;
  if (weight !== 0 && hasOthers) {
    const context = { key: [...key, "controller"], run };
    const made = await trainClassController(diffusion, task, preset.classController, budget, context);
    steering.push({ controller: made.controller, weight, describe: (which, condition) => condition.set([1], which) });
    trained = made;
  }

  const ends = cumulativeSums(wanted);
  const request: Request = {
    count: sum(wanted),
    key: [...key, "rows"],
    caseOf: (row) => firstAbove(ends, row),
    beside: columns,
    reserved: settings.reserved,
    unique: settings.unique,
    isGiven: (_, position) => position === label,
    steering,
    prefer: thresholds?.prefer,
    reveal(which, known, row, random) {
      if (!givesCells) return (position) => (position === label ? classes.cells[which] : undefined);
      const { levels, ranks, rows, constant } = profiles[which];
      const [example] = rows;
      const isShown = (part: number): boolean => givesLabel || !hidden.includes(part);
      for (const [part, present] of levels.entries()) if (present && isShown(part)) known.restrict(row, part, present);
      if (small[which]) vary(units, { parts, source: rows[random.below(rows.length)] }, known, row, random);
      for (const part of ranks) if (isShown(part)) known.copy(row, part, parts[part], example, random);
      return (position) => (constant[position] ? cellAt(columns[position], example) : undefined);
    },
  };
  async function* batches(): ClassPlan["batches"] {
    let first = 0;
    for await (const batch of generate(model, request, run)) {
      const own = indices(batch.rowCount).map((row) => firstAbove(ends, first + row));
      first += batch.rowCount;
      yield { rows: batch, classes: own };
    }
  }
  return { trained, guidance, isSelective: thresholds !== undefined, varied: small, batches: batches() };
}
