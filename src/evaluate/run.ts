/** Evaluates a database in memory. A single table is a database of one table. */
import type { Run } from "../base/run.js";
import { checkQueries, checkRelationship, checkTable } from "./checks.js";
import { equalsReal } from "./copies.js";
import type { Evaluation, RelationshipEvaluation, TableEvaluation } from "./evaluation.js";
import { evaluateQueries } from "./queries/accuracy.js";
import type { Workload } from "./queries/workload.js";
import { evaluateRelationship } from "./relationships.js";
import type { EvaluationSubject } from "./subject.js";
import { evaluateTable } from "./table.js";
import { reachVerdict } from "./verdict.js";

export interface EvaluationPlan {
  /** Parents first. All have the same sides. */
  readonly subjects: readonly EvaluationSubject[];
  readonly label?: { readonly subject: EvaluationSubject; readonly position: number };
  /** The tables that may be exact copies of the real ones: lookup tables, and those of `--keep`. */
  readonly copyable: ReadonlySet<EvaluationSubject>;
  readonly workload?: Workload;
  readonly seed: number;
}

/** Drops undefined keys, and rounds fractions to six digits, since further ones depend on the order of summation. */
export function asPlainJson<T>(value: T): T {
  const round = (_: string, each: unknown): unknown =>
    typeof each === "number" && !Number.isInteger(each) ? Number(each.toPrecision(6)) : each;
  return JSON.parse(JSON.stringify(value, round));
}

export async function runEvaluation(
  { subjects, label, copyable, workload, seed }: EvaluationPlan,
  run: Run,
): Promise<Evaluation> {
  const { holdout, incomplete } = subjects[0].tables;
  const comparable = subjects.some(({ tables }) => tables.incomplete?.rowCount !== tables.real.rowCount);
  const holdsRealRows = incomplete !== undefined;
  const isHoldoutSeen = subjects.every((subject) => equalsReal(subject, "holdout"));
  if (isHoldoutSeen) {
    const message = "--holdout has the same rows as the real data; set rows aside before fitting";
    run.warn({ code: "holdout_equals_real", message });
  }
  if (label && !holdout) {
    const { name, real } = label.subject.relation;
    run.warn({
      code: "label_without_holdout",
      message: "--label has no effect without --holdout; give real rows to score the models on",
      table: subjects.length > 1 ? name : undefined,
      column: real.columnNames[label.position],
    });
  }
  // Queries come first, so that a faulty one is reported at once.
  const queries =
    workload || incomplete ? await evaluateQueries(subjects, workload, [seed, "queries"], run) : undefined;

  const tables: TableEvaluation[] = [];
  const relationships: RelationshipEvaluation[] = [];
  for (const subject of subjects) {
    const settings = {
      label: label?.subject === subject ? label.position : undefined,
      isKept: !holdsRealRows && copyable.has(subject) && equalsReal(subject, "synthetic"),
      key: [seed, subject.relation.name],
    };
    tables.push(await evaluateTable(subject, settings, run));
    for (const link of subject.relation.toParents) {
      const parent = subjects.find(({ relation }) => relation === link.parent) as EvaluationSubject;
      relationships.push(await evaluateRelationship(link, subject, parent, [seed, "key", link.name], run));
    }
  }

  const notes: [boolean, string][] = [
    [
      !holdout && !incomplete,
      "Without --holdout there is no DCR share and no usefulness, and no figure stands beside what unseen real rows score.",
    ],
    [isHoldoutSeen, "The holdout equals the real data, so it does not show what unseen rows score."],
    [!holdout && !!incomplete, "Without --holdout there is no detector and no usefulness."],
    [!!holdout && !label, "Without --label there is no usefulness."],
    [!!incomplete, "A completed database is meant to hold real rows, so privacy is not checked."],
    [!comparable, "The real data has no more rows than the incomplete data, so differences from it are not judged."],
    [!incomplete && queries?.truth === "stored", "Without --incomplete there is no bias or error reduction."],
    [
      !!incomplete && queries?.errorReduction === undefined,
      "There is no error reduction, as no query errs on the incomplete data: give the complete data as the real " +
        "one, or true answers in --queries.",
    ],
    [
      queries?.errorReduction !== undefined && queries.biasReduction === undefined,
      'There is no bias reduction, as no mean is known to be biased: list one under "bias" in --queries.',
    ],
    [tables.some(({ privacy }) => privacy), "The privacy figures are checks for copying, and no guarantee of privacy."],
  ];
  const tableNamed = (name: string): TableEvaluation => tables.find((table) => table.name === name) as TableEvaluation;
  const checks = [
    ...tables.flatMap((table) =>
      checkTable(table, tables.length > 1 ? table.name : undefined, { comparable, holdsRealRows }),
    ),
    ...relationships.flatMap((each) => checkRelationship(each, tableNamed(each.child), comparable)),
    ...(queries ? checkQueries(queries) : []),
  ];
  return asPlainJson({
    verdict: reachVerdict(checks),
    tables,
    relationships,
    queries,
    notes: notes.filter(([applies]) => applies).map(([, note]) => note),
    seed,
  });
}
