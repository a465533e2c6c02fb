import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobState, OptionValues } from "../../protocol.js";
import { fileUrl } from "../client.js";
import { Button, LinkButton } from "../components/button.js";
import { ChoiceCards, SelectField } from "../components/field.js";
import { NoRealRows } from "../components/missing.js";
import { ErrorNotice, Notice } from "../components/notice.js";
import { OptionsForm } from "../components/options-form.js";
import { JobStatus } from "../components/progress.js";
import { Screen } from "../components/screen.js";
import { SET_ELSEWHERE } from "../components/source-status.js";
import { useDraft } from "../draft.js";
import { useAttempt } from "../hooks.js";
import { holdsRealRows, isLater, judgedBy, results, resultTitle } from "../results.js";
import { linkTo } from "../route.js";
import { details, isBusy, jobs, setup, source, startJob, training, workspace } from "../store.js";
import "./judge.css";

/** A full test whose rows are written again, in another format, is no new report. */
const isJudging = ({ request: { command, options, format, target } }: JobState): boolean =>
  command === "evaluate" || (options.report === true && !format && !target);

interface Plan {
  test?: "full" | "result";
  /** The job or the source whose rows are compared. */
  result?: string;
  /** The source that holds real rows that were not learned from. */
  holdout?: string;
  options: OptionValues;
}

/** The choices of the latest training that `synthesize` takes too. The source adds its own, as they are now. */
function trainingOptions(): OptionValues {
  const takes = (command: "inspect" | "synthesize", name: string): boolean =>
    setup.value?.options[command].some((field) => field.name === name) ?? false;
  const isChoice = (name: string): boolean =>
    name !== "seed" && (!takes("inspect", name) || SET_ELSEWHERE.some((each) => each === name));
  const all = Object.entries(training.value?.request.options ?? {});
  return Object.fromEntries(all.filter(([name]) => takes("synthesize", name) && isChoice(name)));
}

function JudgeForm({ job, onStart }: { job: JobState | undefined; onStart: () => void }): VNode {
  const draft = useDraft<Plan>("judge", { options: {} });
  const attempt = useAttempt();
  const plan = draft.value;
  const change = (fields: Partial<Plan>): void => {
    draft.value = { ...plan, ...fields };
  };
  const others = (workspace.value?.sources ?? []).filter(
    ({ id, kind, isModel }) => id !== source.value?.id && kind === source.value?.kind && !isModel,
  );
  const own = results.value.filter(({ job }) => !holdsRealRows(job));
  const candidates = [
    ...own.map((each) => ({ value: each.job.id, label: resultTitle(each), input: { job: each.job.id } })),
    ...others.map(({ id, name }) => ({ value: id, label: `${name}, which you opened`, input: { source: id } })),
  ];
  const chosen = candidates.find(({ value }) => value === plan.result) ?? candidates[0];
  // The library sets no people of a database aside for a private fit.
  const offersFull = source.value?.kind === "table" || trainingOptions().epsilon === undefined;
  const test = offersFull ? (plan.test ?? (own.length > 0 ? "result" : "full")) : "result";
  const holdout = others.find(({ id }) => id === plan.holdout)?.id;
  const labels = (details.value?.inspection.tables ?? []).flatMap(({ name: table, columns }) =>
    columns
      .filter(({ type }) => type !== "id" && type !== "text" && type !== "ignore")
      .map(({ name }) => (source.value?.kind === "database" ? `${table}.${name}` : name)),
  );
  const start = async (): Promise<void> => {
    const { label, ...common } = plan.options;
    const options = { ...common, ...(holdout && { holdout: { source: holdout }, label }) };
    await startJob(
      test === "full"
        ? { command: "synthesize", options: { ...trainingOptions(), report: true } }
        : { command: "evaluate", input: chosen.input, options },
    );
    change({ result: undefined });
    onStart();
  };
  const made = own.find(({ job }) => job.id === chosen?.value)?.job.request.options ?? {};
  const isSteered = ["where", "share", "label"].some((name) => name in made);
  return (
    <form class="card stack" onSubmit={attempt.onSubmit(start)}>
      <ChoiceCards
        label="What should be judged?"
        value={test}
        disabled={!offersFull}
        onChange={(value) => change({ test: value })}
        options={[
          {
            value: "result",
            label: "Rows that I have generated",
            hint: "Compares them with your real rows, and looks for copies.",
          },
          {
            value: "full",
            label: "A full test of privacy",
            hint: "Sets some people aside, trains on the others with your latest settings, and tries to find out who was in the data.",
          },
        ]}
      />
      {test === "full" && trainingOptions().epsilon !== undefined && (
        <Notice tone="warn">This trains a second model. If you share the rows of both, the guarantee is weaker.</Notice>
      )}
      {test === "result" && !chosen && (
        <Notice tone="info">
          You have generated no rows yet. <a href={linkTo("take")}>Generate some</a>
          {offersFull && ", or choose the full test"}.
        </Notice>
      )}
      {test === "result" && chosen && (
        <>
          <div class="halves">
            <SelectField
              label="Generated rows"
              hint={isSteered && "These were steered, so they are meant to differ from the real rows."}
              options={candidates}
              value={chosen.value}
              onChange={(result) => change({ result })}
            />
            <SelectField
              label="Real rows that the model has not seen"
              hint="Optional. Open them like any other data, and they are listed here."
              options={[{ value: "", label: "None" }, ...others.map(({ id, name }) => ({ value: id, label: name }))]}
              value={holdout ?? ""}
              onChange={(id) => change({ holdout: id })}
            />
            {holdout && (
              <SelectField
                label="A column to predict"
                hint="Tests whether a predictor learns as well from the generated rows."
                options={[{ value: "", label: "None" }, ...labels]}
                value={String(plan.options.label ?? "")}
                onChange={(label) => change({ options: { ...plan.options, label: label || undefined } })}
              />
            )}
          </div>
          <OptionsForm
            command="evaluate"
            omit={["label", "holdout"]}
            values={plan.options}
            onChange={(options) => change({ options })}
            problem={attempt.problem ?? job?.problem}
          />
        </>
      )}
      <ErrorNotice problem={attempt.problem} />
      <JobStatus job={job} />
      <div class="row">
        <Button type="submit" look="primary" disabled={attempt.isPending || (test === "result" && !chosen)}>
          Make the report
        </Button>
      </div>
    </form>
  );
}

/** The rows that a report is about. */
function subjectOf(job: JobState): string {
  const judged = judgedBy(job);
  const result = results.value.find(({ copies }) => copies.some(({ id }) => id === judged));
  const opened = workspace.value?.sources.find(({ id }) => id === judged);
  return result ? resultTitle(result) : (opened?.name ?? "Rows that have been deleted");
}

/** Whether rows or a model have been made since a report, which must then not be taken for theirs. */
const hasNewerThan = (report: JobState): boolean =>
  [training.value, ...results.value.map(({ job }) => (holdsRealRows(job) ? undefined : job))].some((job) =>
    isLater(job, report),
  );

export function JudgeScreen(): VNode {
  const [isAsking, setAsking] = useState<boolean>();
  const job = jobs.value.findLast(isJudging);
  if (job?.status === "done" && !(isAsking ?? hasNewerThan(job))) {
    const actions = (
      <>
        <Button onClick={() => setAsking(true)}>New report</Button>
        <LinkButton icon="download" href={fileUrl(job.id, "report")} download>
          Download the report
        </LinkButton>
      </>
    );
    return (
      <Screen title="Judge" lead={subjectOf(job)} actions={actions}>
        <iframe key={job.id} class="report" title="The report" sandbox="" src={`api/jobs/${job.id}/report`} />
      </Screen>
    );
  }
  const body = (): VNode => {
    if (source.value?.isModel) return <NoRealRows />;
    if (isBusy(job)) return <JobStatus job={job} />;
    return <JudgeForm job={job} onStart={() => setAsking(false)} />;
  };
  return (
    <Screen
      narrow
      title="Judge"
      lead="Is the synthetic data like yours, and does it give anyone away? A report answers in plain words."
      actions={job?.status === "done" && <Button onClick={() => setAsking(false)}>Show the last report</Button>}
    >
      {body()}
    </Screen>
  );
}
