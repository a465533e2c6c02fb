/** `synthesize --report`: sets people aside before training, and evaluates the output against them. */

import { randomInt } from "node:crypto";
import { pushTo, rowsWhere, sum } from "../base/arrays.js";
import { invalidData, invalidOption } from "../base/error.js";
import { Random } from "../base/random.js";
import { Run } from "../base/run.js";
import { counted, quoteAll } from "../base/text.js";
import { byIdentity, type Grouping } from "../constraints/grouping.js";
import { matchDatabase } from "../evaluate/align.js";
import type { Evaluation } from "../evaluate/evaluation.js";
import { runEvaluation } from "../evaluate/run.js";
import { describeInReport } from "../privacy/describe.js";
import type { PrivacyStatement } from "../privacy/statement.js";
import { namedTables } from "../relational/key-graph.js";
import { findPersonTable, personColumns } from "../relational/people.js";
import type { Link } from "../relational/relation.js";
import { heldShare, holdGroups, type RowSplit, splitPeople } from "../relational/split-people.js";
import type { LearnedTable } from "../relational/synthesis/spec.js";
import { declaredHistory } from "../schema/history.js";
import { TableModel } from "../synthesizer/table-model.js";
import { takeTrainingSample } from "../synthesizer/training-sample/take.js";
import { buildCells, cellAt } from "../table/column.js";
import { groupByEntity } from "../table/histories/rows.js";
import { tableSource } from "../table/stream.js";
import { concatTables, copyRows, Table } from "../table/table.js";
import type { TrainingSampleOptions } from "../table/training-sample.js";
import { presentCells, type TypedTable } from "../table/typed.js";
import { findCopyable, profileReal, subjectsOf } from "./evaluate.js";
import type { Settings } from "./options/parse.js";
import { profileDatabase } from "./pipeline/profile.js";
import type { Dataset } from "./pipeline/read.js";
import type { SeededRun, TrainedModel } from "./pipeline/train.js";
import { type FinishedBlock, mapBlocks } from "./pipeline/verify.js";

/** What `--report` adds to a summary. */
export interface ReportSummary {
  /** The people who were set aside, and their rows in all tables. */
  heldOutPeople: number;
  heldOutRows: number;
  /** Its rows at risk have their numbers in the input. */
  evaluation: Evaluation;
}

/** Of a longer output only the start is evaluated, since that is held in memory. */
const MOST_EVALUATED = 1_000_000;

/** A table in which a key refers to other rows of the parent, or to none. */
function redirect(table: Table, { columns, parent, parentKey, parentOf }: Link, targets: Int32Array): Table {
  const changed = table.columns.map((column, position) => {
    const key = parent.real.columns[parentKey[columns.indexOf(position)]];
    if (!key) return column;
    const cellOf = (row: number) => (targets[row] < 0 ? null : cellAt(key, targets[row]));
    return {
      ...column,
      ...buildCells(table.rowCount, (row) => (targets[row] === parentOf[row] ? cellAt(column, row) : cellOf(row))),
    };
  });
  return new Table(changed, table.dialect, table.rowCount);
}

/** The row with the greatest id, or −1. Fake ids may count on from it, and would be real ones if it were set aside. */
function lastIdIn({ columns }: TypedTable, entity: readonly number[]): number {
  const column =
    entity.map((position) => columns[position]).find(({ schema }) => schema.type === "id") ?? columns[entity[0]];
  if (!column) return -1;
  const isAfter = (a: string, b: string): boolean => a.length > b.length || (a.length === b.length && a > b);
  const last = presentCells(column).reduce((a, b) => (isAfter(String(b), String(a)) ? b : a), "");
  return column.codes.indexOf(column.cells.indexOf(last));
}

const COIN_SIDES = 10;

/** Marks the rows of one person in ten. Each has a secret coin, so that nobody's presence changes who else is learned from. */
function holdByCoins({ groupOf, size }: Grouping): Uint8Array {
  const isHeld = Uint8Array.from({ length: size }, () => Number(randomInt(COIN_SIDES) === 0));
  return Uint8Array.from(groupOf, (group) => isHeld[group]);
}

/** The data of a run, divided into the people who are learned from and those who are set aside. */
export class HeldOut {
  readonly #made = new Map<string, Table[]>();
  #rowsMade = 0;
  #isCut = false;

  private constructor(
    private readonly whole: Dataset,
    private readonly sides: Record<keyof RowSplit, ReadonlyMap<string, Table>>,
    private readonly rows: ReadonlyMap<string, RowSplit>,
    private readonly counts: Omit<ReportSummary, "evaluation">,
    private readonly settings: Settings<"profile">,
    private readonly job: SeededRun,
  ) {}

  /** `whole` must have all its rows. */
  static of(whole: Dataset, settings: Settings<"profile">, job: SeededRun, isPrivate = false): HeldOut {
    if (isPrivate && !whole.single) {
      throw invalidOption(
        "--report with --epsilon takes one table, since a database is divided by what its rows hold; leave it out, and run evaluate",
      );
    }
    const { relations, person } = profileReal(whole, settings, new Run());
    const random = new Random(job.seed, "holdout");
    const tables = new Map(whole.tables);
    const rows = new Map<string, RowSplit>();
    let heldOutPeople = 0;
    if (whole.single) {
      const [{ name, real }] = relations;
      const declared = declaredHistory(real, whole.declarations.get(name) ?? {}).entity ?? [];
      const entity = isPrivate ? declared : personColumns(real, person);
      const people = entity.length > 0 ? groupByEntity(real, entity) : byIdentity(real.rowCount);
      const isHeld = isPrivate
        ? holdByCoins(people)
        : holdGroups(people, heldShare(people.size), random, lastIdIn(real, entity));
      const [training, holdout] = [0, 1].map((side) => rowsWhere(real.rowCount, (row) => isHeld[row] === side));
      rows.set(name, { training, holdout });
      heldOutPeople = new Set(holdout.map((row) => people.groupOf[row])).size;
    } else {
      const copied = [
        ...findCopyable(relations, settings.keep),
        ...namedTables(relations, settings.keep || [], "--keep"),
      ];
      const people = findPersonTable(relations, copied);
      const split = people && splitPeople(relations, copied, people, random);
      for (const [{ name }, own] of split?.rows ?? []) rows.set(name, own);
      for (const [link, targets] of split?.redirected ?? [])
        tables.set(link.child.name, redirect(tables.get(link.child.name) as Table, link, targets));
      heldOutPeople = (people && rows.get(people.table.name)?.holdout.length) ?? 0;
    }
    if (heldOutPeople === 0) {
      throw invalidData(
        "--report sets some people aside, and the data has too few, or none that its other rows can do without; " +
          "give more data, or leave out --report",
      );
    }
    // The cells that only those who are set aside have must not reach the model.
    const side = (which: keyof RowSplit): Map<string, Table> =>
      new Map([...tables].map(([name, table]) => [name, copyRows(table, (rows.get(name) as RowSplit)[which])]));
    const isSplit = ([name, { training }]: [string, RowSplit]): boolean =>
      training.length !== tables.get(name)?.rowCount;
    const heldOutRows = sum([...rows].filter(isSplit).map(([, { holdout }]) => holdout.length));
    const sides = { training: side("training"), holdout: side("holdout") };
    return new HeldOut(whole, sides, rows, { heldOutPeople, heldOutRows }, settings, job);
  }

  /** The rows to learn from. With `sampling`, a large single table comes as a training sample. */
  async training(sampling?: TrainingSampleOptions): Promise<Dataset> {
    const { whole, sides, job } = this;
    if (!whole.single) return { ...whole, tables: sides.training };
    const { name, source } = whole.single;
    const all = sides.training.get(name) as Table;
    const own = { ...tableSource(all), description: source.description };
    const columns = whole.declarations.get(name)?.columns;
    const loaded = sampling ? await takeTrainingSample(own, { ...sampling, columns }, job) : { table: all };
    const single = { ...whole.single, ...loaded, source: own, allRows: all.rowCount };
    return { ...whole, tables: new Map([[name, loaded.table]]), single };
  }

  /** Warns of the facts that the split breaks, such as a count of children in a table that both sides share. */
  async warnOfLostFacts(kept: readonly { text: string }[]): Promise<void> {
    const { facts } = await profileDatabase(this.whole, this.settings, new Run({ signal: this.job.signal }));
    const lost = facts.map(({ text }) => text).filter((text) => !kept.some((fact) => fact.text === text));
    if (lost.length === 0) return;
    const message =
      `without the people whom --report sets aside, these facts are not found, and the output may break them: ` +
      `${quoteAll(lost, 20)}; leave out --report to keep them`;
    this.job.warn({ code: "facts_lost_to_holdout", message });
  }

  /** The model with each table's default size that of the whole input, which a private one estimates from its own count. */
  resize(model: TrainedModel): TrainedModel {
    if (model.privacy) {
      const [{ spec, weights }] = model.tables;
      const rowCount = Math.round((spec.rowCount * COIN_SIDES) / (COIN_SIDES - 1));
      return { ...model, tables: [new TableModel({ ...spec, rowCount }, weights)] };
    }
    if (this.whole.single || !model.database) return model;
    const resized = ({ spec, ...rest }: LearnedTable): LearnedTable => {
      const rowCount = spec.kept
        ? spec.rowCount
        : spec.rowCount && (this.whole.tables.get(spec.name) as Table).rowCount;
      const links = spec.links.map((link) => ({
        ...link,
        nulls: link.nulls && Math.round((link.nulls * rowCount) / spec.rowCount),
      }));
      return { ...rest, spec: { ...spec, rowCount, links } };
    };
    return { ...model, database: { ...model.database, tables: model.database.tables.map(resized) } };
  }

  /** Passes blocks on, and keeps the rows that are written. */
  watch<Result>(blocks: AsyncGenerator<FinishedBlock, Result>): AsyncGenerator<FinishedBlock, Result> {
    const most = Math.max(MOST_EVALUATED, 2 * sum([...this.whole.tables.values()].map(({ rowCount }) => rowCount)));
    return mapBlocks(blocks, (block) => {
      this.#isCut = this.#rowsMade >= most;
      const select: FinishedBlock["select"] = (table, name) => {
        const written = block.select(table, name);
        if (written) pushTo(this.#made, name, written);
        this.#rowsMade += written?.rowCount ?? 0;
        return written;
      };
      return this.#isCut ? block : { ...block, select };
    });
  }

  /** Evaluates the rows that were watched. */
  async report(statement?: PrivacyStatement): Promise<{ summary: ReportSummary; page: string }> {
    const { whole, sides, settings, job } = this;
    const profile = profileReal({ ...whole, tables: sides.training }, settings, new Run());
    const { relations, person, declarations } = profile;
    const made = [...this.#made].map(([name, parts]) => [whole.single?.name ?? name, concatTables(parts)] as const);
    const [synthetic, holdout] = [new Map(made), sides.holdout].map((side) =>
      matchDatabase(relations, side, "synthetic"),
    );
    const subjects = await subjectsOf(profile, { synthetic, holdout }, job);
    const copyable = findCopyable(relations, settings.keep);
    const evaluation = await runEvaluation({ subjects, copyable, person, declarations, seed: job.seed }, job);
    for (const { name, privacy } of evaluation.tables)
      for (const listed of privacy?.rowsAtRisk ?? [])
        listed.row = (this.rows.get(name) as RowSplit).training[listed.row - 1] + 1;
    const { heldOutPeople } = this.counts;
    evaluation.notes = [
      ...describeInReport(statement),
      `The holdout is ${counted(heldOutPeople, "person", "people")} of the input, set aside at random. The real rows are the others.`,
      ...(this.#isCut ? [`Only the first ${counted(this.#rowsMade, "row")} of the output are evaluated.`] : []),
      ...evaluation.notes.filter((note) => !note.includes("--label")),
    ];
    const { renderReport } = await import("../evaluate/report/page.js");
    return { summary: { ...this.counts, evaluation }, page: renderReport({ evaluation, subjects }) };
  }
}
