/** The fifth stage: every block of every command is checked against its constraints. No cell changes after that. */
import type { Run, Warning } from "../../base/run.js";
import type { Block, Constraint, Fact } from "../../constraints/constraint.js";
import { verify } from "../../constraints/verify.js";
import type { TrainingSummary } from "../../synthesizer/fit.js";
import type { Table } from "../../table/table.js";
import type { TableBatches } from "./write.js";

/** What the sampling stage gives. */
export interface FinishedBlock extends Block {
  readonly constraints: readonly Constraint[];
  /** Whether later blocks continue its tables, so that they must not repeat its unique keys. */
  readonly isContinued?: boolean;
  /** The rows of a table that are to be written, with any columns that mark them. Undefined leaves the table out. */
  select(table: Table, name: string): Table | undefined;
}

/** Passes each block through `change`, and the result on as it is. */
export async function* mapBlocks<Each, Result>(
  blocks: AsyncGenerator<Each, Result>,
  change: (block: Each) => Each,
): AsyncGenerator<Each, Result> {
  let result: Result | undefined;
  async function* all(): AsyncGenerator<Each> {
    result = yield* blocks;
  }
  for await (const block of all()) yield change(block);
  return result as Result;
}

export async function* verifyBlocks<Result>(
  blocks: AsyncGenerator<FinishedBlock, Result>,
  run: Run,
  onEnd: (result: Result) => void,
): AsyncGenerator<TableBatches> {
  async function* all(): AsyncGenerator<FinishedBlock> {
    onEnd(yield* blocks);
  }
  for await (const block of all()) {
    await verify(block, block.constraints, run);
    if (block.isContinued) for (const constraint of block.constraints) await constraint.remember?.(block);
    const selected = [...block.tables].map(([name, table]) => [name, block.select(table, name)] as const);
    yield new Map(selected.filter((entry): entry is [string, Table] => entry[1] !== undefined));
  }
}

/** The parts of a summary that say what holds in the output. */
interface Claims {
  rules?: string[];
  facts?: Fact[];
  training?: TrainingSummary;
  tables?: { name: string; training?: TrainingSummary }[];
}

/** A summary without the found rules and facts that a warning says do not hold. */
export function onlyVerified<Summary extends Claims>(summary: Summary, warnings: readonly Warning[]): Summary {
  const waived = warnings.filter(({ constraint }) => constraint !== undefined);
  const holds = (text: string, name?: string): boolean =>
    !waived.some(({ constraint, table }) => constraint === text && table === (name ?? table));
  const trained = <Part extends Claims>(part: Part, name?: string): Part => {
    const rules = part.training?.rules?.filter(({ sql }) => holds(sql, name));
    return rules ? { ...part, training: { ...part.training, rules } } : part;
  };
  const { rules, facts, tables } = summary;
  return {
    ...trained(summary),
    ...(rules && { rules: rules.filter((sql) => holds(sql)) }),
    ...(facts && { facts: facts.filter(({ text, table }) => holds(text, table)) }),
    ...(tables && { tables: tables.map((table) => trained(table, table.name)) }),
  };
}
