/** Evaluates a database in memory. A single table is a database of one table. */

import type { Run } from "../base/run.js";
import type { Relation } from "../relational/relation.js";
import type { Declaration } from "../schema/schema.js";
import { type AttackSettings, addAttacks } from "./attacks/assess.js";
import { warnOfHoldout, withAttackChecks } from "./attacks/checks.js";
import { equalsReal } from "./copies.js";
import type { Evaluation, RelationshipEvaluation, TableEvaluation } from "./evaluation.js";
import { evaluateFacts } from "./facts.js";
import { addIdentifiers } from "./identifiers.js";
import { checkQueries, evaluateQueries } from "./queries/accuracy.js";
import type { Workload } from "./queries/workload.js";
import { checkRelationship, evaluateRelationship } from "./relationships.js";
import type { Sides } from "./sides.js";
import type { EvaluationSubject } from "./subject.js";
import { checkTable, evaluateTable } from "./table.js";
import { reachVerdict } from "./verdict.js";

export interface EvaluationPlan extends Pick<AttackSettings, "person" | "denoisers"> {
  /** Parents first. All have the same sides. */
  readonly subjects: readonly EvaluationSubject[];
  readonly label?: { readonly relation: Relation; readonly position: number };
  /** The tables that may be exact copies of the real ones: lookup tables, and those of `--keep`. */
  readonly copyable: readonly Relation[];
  /** For the facts that a schema switches off. */
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly workload?: Workload;
  readonly seed: number;
}

/** Drops undefined keys, and rounds fractions to six digits, since further ones depend on the order of summation. */
export function asPlainJson<T>(value: T): T {
  const round = (_: string, each: unknown): unknown =>
    typeof each === "number" && !Number.isInteger(each) ? Number(each.toPrecision(6)) : each;
  return JSON.parse(JSON.stringify(value, round));
}

export async function runEvaluation(plan: EvaluationPlan, run: Run): Promise<Evaluation> {
  const { subjects, label, copyable, workload, seed } = plan;
  const { holdout, incomplete } = subjects[0].tables;
  const comparable = subjects.some(({ tables }) => tables.incomplete?.rowCount !== tables.real.rowCount);
  const holdsRealRows = incomplete !== undefined;
  const isHoldoutSeen = subjects.every((subject) => equalsReal(subject, "holdout"));
  if (isHoldoutSeen) {
    const message = "--holdout has the same rows as the real data; set rows aside before fitting";
    run.warn({ code: "holdout_equals_real", message });
  }
  if (label && !holdout) {
    const message = "--label has no effect without --holdout; give real rows to score the models on";
    const { name, real } = label.relation;
    const place = { table: subjects.length > 1 ? name : undefined, column: real.columnNames[label.position] };
    run.warn({ code: "label_without_holdout", message, ...place });
  }
  // Queries come first, so that a faulty one is reported at once.
  const queries =
    workload || incomplete ? await evaluateQueries(subjects, workload, [seed, "queries"], run) : undefined;

  const tables: TableEvaluation[] = [];
  const relationships: RelationshipEvaluation[] = [];
  const facts = await evaluateFacts(subjects, plan.declarations, run);
  for (const [i, subject] of subjects.entries()) {
    const settings = {
      label: label?.relation === subject.relation ? label.position : undefined,
      isKept: !holdsRealRows && copyable.includes(subject.relation) && equalsReal(subject, "synthetic"),
      key: [seed, subject.relation.name],
    };
    tables.push({ ...(await evaluateTable(subject, settings, run)), facts: settings.isKept ? undefined : facts[i] });
  }
  const measured = subjects.map((subject, i) => ({ ...subject, found: tables[i] }));
  for (const child of measured) {
    for (const link of child.relation.toParents) {
      const parent = measured[subjects.findIndex(({ relation }) => relation === link.parent)];
      relationships.push(await evaluateRelationship(link, child, parent, [seed, "key", link.name], run));
    }
  }
  const subjectOf = ({ name }: TableEvaluation): string | undefined => (tables.length > 1 ? name : undefined);
  if (!incomplete) await addIdentifiers(tables, subjects, run);
  if (holdout && !incomplete) await addAttacks(tables, plan, run);
  for (const table of isHoldoutSeen ? [] : tables) warnOfHoldout(table, subjectOf(table), run);

  const notes = [
    !holdout &&
      !incomplete &&
      "Without --holdout there is no DCR share and no usefulness, and no figure stands beside what unseen real rows score.",
    !holdout && !incomplete && "The attacks were not made: they need --holdout, or use synthesize --report.",
    isHoldoutSeen && "The holdout equals the real data, so it does not show what unseen rows score.",
    !holdout && incomplete && "Without --holdout there is no detector and no usefulness.",
    holdout && !label && "Without --label there is no usefulness.",
    incomplete && "A completed database is meant to hold real rows, so privacy is not checked.",
    !comparable && "The real data has no more rows than the incomplete data, so differences from it are not judged.",
    !incomplete && queries?.truth === "stored" && "Without --incomplete there is no bias or error reduction.",
    incomplete &&
      queries?.errorReduction === undefined &&
      "There is no error reduction, as no query errs on the incomplete data: give the complete data as the real " +
        "one, or true answers in --queries.",
    queries?.errorReduction !== undefined &&
      queries.biasReduction === undefined &&
      'There is no bias reduction, as no mean is known to be biased: list one under "bias" in --queries.',
    tables.some(({ privacy }) => privacy) && "The privacy figures are checks, and no guarantee of privacy.",
  ].filter((note) => typeof note === "string");
  const rowsOf = (name: string): Sides<number> => (tables.find((table) => table.name === name) as TableEvaluation).rows;
  const checks = [
    ...tables.flatMap((table) =>
      withAttackChecks(checkTable(table, subjectOf(table), { comparable, holdsRealRows }), table, subjectOf(table)),
    ),
    ...relationships.flatMap((each) => checkRelationship(each, rowsOf(each.child), comparable)),
    ...(queries ? checkQueries(queries) : []),
  ];
  return asPlainJson({ verdict: reachVerdict(checks), tables, relationships, queries, notes, seed });
}
