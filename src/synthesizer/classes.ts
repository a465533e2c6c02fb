/** Generating rows of given classes. */
import { firstAbove, indices } from "../base/arrays.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Encoded } from "../codec/codec.js";
import { trainClassController } from "../diffusion/class-controller.js";
import type { Budget, Trained } from "../diffusion/train.js";
import type { Classes } from "../schema/classes.js";
import { type Cells, cellAt } from "../table/column.js";
import type { Table } from "../table/table.js";
import { chooseThresholds } from "./decision-thresholds.js";
import { generate, type Request } from "./generate.js";
import type { Preset } from "./presets.js";
import type { Steering } from "./row-sampler.js";
import type { TableModel } from "./table-model.js";

export interface ClassOrder extends Pick<Request, "reserved" | "unique"> {
  /** The real rows' columns, by their position in the model. */
  readonly columns: readonly Cells[];
  /** The label's position in the model, or -1 if the model lacks it. */
  readonly label: number;
  readonly classes: Classes;
  /** How many rows each stands for, if they are a training sample. */
  readonly weights?: Float32Array;
  /** How many rows to generate of each class. */
  readonly wanted: readonly number[];
  /** Default: chosen from the real rows, and new rows keep within the borders of their class. */
  readonly guidance?: number;
  readonly preset: Preset;
  readonly budget: Budget;
  readonly key: RandomKey;
}

/** A class of fewer rows has no constants and no categories of its own: its new rows would be mere copies. */
const FEWEST_ROWS = 3;

/** What all real rows of a class have in common, which its new rows keep. */
interface Traits {
  /** One of the rows. */
  readonly example: number;
  /** For each of the model's columns, whether it is constant. */
  readonly constant: boolean[];
  /** The parts of those columns that are ranks. */
  readonly ranks: number[];
  /** For each part that is a code, 1 at the levels that occur. */
  readonly levels: (Uint8Array | undefined)[];
}

function findTraits(model: TableModel, { columns, label, classes }: ClassOrder, parts: readonly Encoded[]): Traits[] {
  const members = classes.cells.map((): number[] => []);
  for (const [row, which] of classes.ofRow.entries()) members[which]?.push(row);
  return members.map((rows) => {
    const isKept = (position: number): boolean => position === label || rows.length >= FEWEST_ROWS;
    const keptParts = new Set(columns.flatMap((_, position) => (isKept(position) ? model.partsOf(position) : [])));
    const constant = columns.map(
      ({ codes }, position) =>
        position === label ||
        (isKept(position) &&
          !model.isFaked(position) &&
          model.partsOf(position).length > 0 &&
          rows.every((row) => codes[row] === codes[rows[0]])),
    );
    const ranks = columns
      .flatMap((_, position) => (constant[position] ? model.partsOf(position) : []))
      .filter((part) => parts[part].kind === "rank");
    const levels = model.diffusion.layout.slots.map((slot, part) => {
      const encoded = parts[part];
      if (slot.kind !== "code" || encoded.kind !== "code" || !keptParts.has(part)) return undefined;
      const present = new Uint8Array(slot.prior.length);
      for (const row of rows) present[encoded.codes[row]] = 1;
      return present.includes(1) ? present : undefined;
    });
    return { example: rows[0], constant, ranks, levels };
  });
}

export interface ClassPlan {
  /** The controller's training, if one was needed. */
  readonly trained?: Trained;
  readonly guidance: number;
  /** Whether new rows keep within borders. */
  readonly isSelective: boolean;
  /** Batches in the model's columns, with each row's class. */
  readonly batches: AsyncGenerator<{ rows: Table; classes: Uint32Array }>;
}

/**
 * Plans rows class by class, with the score `∇ log p(x) + guidance · ∇ log p(class | x)`. A model that takes the label
 * as a known cell supplies the first unit of guidance itself, by Bayes' rule, and a controller supplies the rest.
 */
export async function planClasses(model: TableModel, order: ClassOrder, run: Run): Promise<ClassPlan> {
  const { columns, label, classes, preset, budget, key } = order;
  const { diffusion } = model;
  const parts = model.encode(columns);
  const hidden = model.partsOf(label);
  const givesCells = order.guidance !== 0 && diffusion.takesKnownCells;
  const traits = givesCells ? findTraits(model, order, parts) : [];
  const isGiven = (part: number): boolean => parts[part].kind === "rank" || traits.every(({ levels }) => levels[part]);
  const givesLabel = givesCells && !model.isFaked(label) && hidden.length > 0 && hidden.every(isGiven);

  const task = {
    data: { count: classes.ofRow.length, parts, weights: order.weights },
    classes: classes.ofRow,
    classCount: classes.cells.length,
    hidden,
  };
  const hasOthers = hidden.length < diffusion.layout.slots.length;
  const borders =
    hasOthers && order.guidance === undefined
      ? await chooseThresholds(model, task, order.wanted, { key: [...key, "borders"], run })
      : undefined;
  const guidance = order.guidance ?? borders?.guidance ?? 1;
  const weight = guidance - Number(givesLabel);
  const steering: Steering[] = [];
  let trained: Trained | undefined;
  if (weight !== 0 && hasOthers) {
    const made = await trainClassController(diffusion, task, preset.classController, budget, {
      key: [...key, "controller"],
      run,
    });
    steering.push({ controller: made.controller, weight, describe: (which, condition) => condition.set([1], which) });
    trained = made;
  }

  let count = 0;
  const ends = order.wanted.map((rows) => {
    count += rows;
    return count;
  });
  const request: Request = {
    count,
    key: [...key, "rows"],
    caseOf: (row) => firstAbove(ends, row),
    beside: columns,
    reserved: order.reserved,
    unique: order.unique,
    isGiven: (_, position) => position === label,
    steering,
    prefer: borders?.prefer,
    reveal(which, known, row, random) {
      if (!givesCells) return (position) => (position === label ? classes.cells[which] : undefined);
      const { levels, ranks, example, constant } = traits[which];
      const isShown = (part: number): boolean => givesLabel || !hidden.includes(part);
      for (const [part, present] of levels.entries()) if (present && isShown(part)) known.restrict(row, part, present);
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
  return { trained, guidance, isSelective: borders !== undefined, batches: batches() };
}
