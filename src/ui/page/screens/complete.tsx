import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Finding } from "../../../relational/findings.js";
import { AdditionForm, AdditionResult, type DetailsOf, FiguresTable } from "../components/addition.js";
import { Button } from "../components/button.js";
import { SelectField, TextField } from "../components/field.js";
import { NoRealRows, NotForKind } from "../components/missing.js";
import { ErrorNotice } from "../components/notice.js";
import { usePage } from "../components/pager.js";
import { JobStatus } from "../components/progress.js";
import { Scores, TestChoice } from "../components/scores.js";
import { Screen } from "../components/screen.js";
import { useDraft } from "../draft.js";
import { amountOf, withCommas } from "../format.js";
import { useAttempt, useJobDetails } from "../hooks.js";
import { details, jobs, source, startJob } from "../store.js";

/** How many children each parent of a key should have. */
interface Expectation {
  /** Empty, `NUMBER`, or else `COLUMN` and the name of a parent's column. */
  choice: string;
  number: string;
}

const [NUMBER, COLUMN] = ["number", "column:"];

const countOf = ({ choice, number }: Expectation): string =>
  choice === NUMBER ? number.trim() : choice.slice(COLUMN.length);

function describeGaps({
  table,
  references,
  missingParents,
  missingChildren,
  childlessParents,
  unknownCounts,
}: Finding): string {
  const gaps = [
    missingParents > 0 && `Table ${table} refers to ${amountOf(missingParents, "row")} that ${references} lacks.`,
    missingChildren > 0 && `By the counts, ${table} lacks ${amountOf(missingChildren, "row")}.`,
    unknownCounts > 0 && `Empty counts, to be estimated: ${withCommas(unknownCounts)}.`,
    childlessParents > 0 && `Rows of ${references} with none in ${table}: ${withCommas(childlessParents)}.`,
  ];
  return gaps.filter(Boolean).join(" ") || "Nothing is seen to be missing.";
}

interface KeyProps {
  finding: Finding;
  expectation: Expectation;
  onChange: (expectation: Expectation) => void;
}

function KeyGaps({ finding, expectation, onChange }: KeyProps): VNode {
  const { key, table, references, likelyCounts, expectedCount, missingParents, missingChildren } = finding;
  const parent = details.value?.inspection.tables.find(({ name }) => name === references);
  const others = (parent?.columns ?? []).filter(({ name, type }) => type === "integer" && !likelyCounts.includes(name));
  const options = [
    { value: "", label: expectedCount === undefined ? "As many as it has" : `As declared: ${expectedCount}` },
    ...likelyCounts.map((name) => ({ value: COLUMN + name, label: `As its column ${name} says (looks like a count)` })),
    { value: NUMBER, label: "At least a number…" },
    ...others.map(({ name }) => ({ value: COLUMN + name, label: `As its column ${name} says` })),
  ];
  const missing = missingParents + missingChildren;
  return (
    <section class="stack tight" aria-label={`${key} to ${references}`}>
      <div class="row">
        <h3>
          <bdi>{key}</bdi> → <bdi>{references}</bdi>
        </h3>
        {missing > 0 && <span class="badge warn">{amountOf(missing, "row")} missing</span>}
        {likelyCounts.length > 0 && expectation.choice === "" && (
          <span class="badge info">A column may hold the count</span>
        )}
      </div>
      <p class="faint">{describeGaps(finding)}</p>
      <div class="row bottom">
        <SelectField
          label={`Rows of ${table} that each row of ${references} should have`}
          options={options}
          value={expectation.choice}
          onChange={(choice) => onChange({ ...expectation, choice })}
        />
        {expectation.choice === NUMBER && (
          <TextField
            numeric
            label="Number"
            value={expectation.number}
            onChange={(number) => onChange({ ...expectation, number })}
          />
        )}
      </div>
    </section>
  );
}

function Form({ findings }: { findings: readonly Finding[] }): VNode {
  const draft = useDraft<[key: string, Expectation][]>("complete-counts", []);
  const isTested = useDraft("complete-tested", false);
  const expected = new Map(draft.value);
  const expectationOf = (key: string): Expectation => expected.get(key) ?? { choice: "", number: "1" };
  const expect = findings.flatMap(({ key }) =>
    expectationOf(key).choice ? `${key}=${countOf(expectationOf(key))}` : [],
  );
  const [shown, pager] = usePage(findings, 10, "keys");
  const hasWork =
    expect.length > 0 || findings.some((each) => each.missingParents + each.missingChildren + each.unknownCounts > 0);
  return (
    <AdditionForm
      command="complete"
      action="Add the missing rows"
      options={{ expect: expect.length > 0 ? expect : undefined }}
      isReady={hasWork}
      isTested={isTested.value}
    >
      {shown.map((finding) => (
        <KeyGaps
          key={finding.key}
          finding={finding}
          expectation={expectationOf(finding.key)}
          onChange={(expectation) => {
            draft.value = [...expected.set(finding.key, expectation)];
          }}
        />
      ))}
      {pager}
      {!hasWork && <p>No key shows a gap by itself. If parents should have more rows than they do, say how many.</p>}
      {hasWork && <TestChoice hides="rows" isTested={isTested} />}
    </AdditionForm>
  );
}

function Outcome({ summary, scores }: DetailsOf<"complete">): VNode {
  const rows = summary.tables
    .toSorted((a, b) => b.newRows - a.newRows)
    .map(({ name, realRows, newRows }) => [name, ...[realRows, newRows, realRows + newRows].map(withCommas)]);
  return (
    <>
      <FiguresTable noun="tables" head={["Table", "Real rows", "New rows", "Rows now"]} rows={rows} />
      <Scores scores={scores}>
        Real rows were hidden from new models, and compared with the rows that were drawn in their places. Without a
        model, a cell gets a random value of its column.
      </Scores>
    </>
  );
}

/** Looks for gaps by a dry run, and again after each correction. */
function Completion(): VNode {
  const revision = source.value?.revision;
  const search = jobs.value.findLast((job) => job.request.options.dryRun && !job.isOutdated);
  const starting = useAttempt();
  const look = (): unknown => starting.run(() => startJob({ command: "complete", options: { dryRun: true } }));
  useEffect(() => {
    if (!search) look();
  }, [revision]);
  const { details: found, problem } = useJobDetails(search);
  const hasFailed = starting.problem || search?.status === "failed" || search?.status === "cancelled";
  return (
    <>
      <JobStatus job={search} />
      <ErrorNotice problem={starting.problem ?? problem} />
      {hasFailed && (
        <div class="row">
          <Button onClick={look}>Look for gaps again</Button>
        </div>
      )}
      {found?.command === "complete" && <Form findings={found.summary.findings} />}
      <AdditionResult command="complete" title={({ summary }) => `Added ${amountOf(summary.newRows, "row")}`}>
        {(result) => <Outcome {...result} />}
      </AdditionResult>
    </>
  );
}

export function Complete(): VNode {
  const { isModel, kind } = source.value ?? {};
  return (
    <Screen
      narrow
      title="Complete"
      lead="Add the rows that a database lacks: those that other rows refer to, and those that a count says should be there."
    >
      {isModel ? <NoRealRows /> : kind === "database" ? <Completion /> : <NotForKind needs="database" />}
    </Screen>
  );
}
