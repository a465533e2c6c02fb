import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobDetails, JobState } from "../../../protocol.js";
import { callServer, fileUrl } from "../../client.js";
import { Button, LinkButton } from "../../components/button.js";
import { ConfirmDialog } from "../../components/confirm.js";
import { SelectField } from "../../components/field.js";
import { NoModel } from "../../components/missing.js";
import { ErrorNotice, Notice, WarningList } from "../../components/notice.js";
import { RowsTable } from "../../components/rows-table.js";
import { Screen } from "../../components/screen.js";
import { TablePicker } from "../../components/table-picker.js";
import { amountOf, fileSize, someOf } from "../../format.js";
import { useAttempt, useJobDetails } from "../../hooks.js";
import {
  holdsRealRows,
  isRepeatable,
  isSuperseded,
  jobsAbout,
  type RowsResult,
  reportOn,
  results,
  resultTitle,
  trainingOf,
} from "../../results.js";
import { linkTo } from "../../route.js";
import { model, setup, source, training } from "../../store.js";
import { describeTraining } from "../../training.js";
import { DatabaseTarget, RowsDownload } from "./deliver.js";
import { GenerateForm } from "./generate.js";
import { RecipeCard } from "./recipe.js";
import "./take.css";

function describeRows({ command, summary }: JobDetails): string {
  if (command === "oversample" || command === "complete") return `${amountOf(summary.newRows, "new row")} added`;
  if (command === "impute") {
    const filled = summary.columns.reduce((sum, column) => sum + column.filled, 0);
    return `${amountOf(filled, "cell")} filled in`;
  }
  return "rows" in summary ? `${amountOf(summary.rows, "row")} generated` : "";
}

/** The protection is that of the model that made the rows, which need not be the one that was chosen last. */
function describeOrigin(result: RowsResult, privacy: { unit: string } | undefined): string {
  const { command, options } = result.job.request;
  const fit = command !== "sample" && options.model === undefined ? result.job : trainingOf(result);
  const origin = fit ? describeTraining(fit) : "From the model that you opened";
  return privacy ? `${origin}. The guarantee covers ${privacy.unit}.` : `${origin}.`;
}

function Preview({ details: { tables } }: { details: JobDetails }): VNode | null {
  const [name, setName] = useState<string>();
  const table = tables.find((each) => each.name === name) ?? tables.find(({ rows }) => rows.length > 0);
  if (!table) return null;
  return (
    <>
      <TablePicker tables={tables} value={table.name} onChange={setName} />
      <RowsTable
        label="The first of the rows"
        columns={table.columns.map((column) => column.name)}
        rows={table.rows}
        isMade={(row, column) => table.filled?.[row].includes(column) ?? false}
      />
    </>
  );
}

/** The model that a result came from, and its latest report. */
function Companions({ result }: { result: RowsResult | undefined }): VNode | null {
  const fit = result ? trainingOf(result) : training.value;
  const modelFile = fit?.files.find(({ role }) => role === "model");
  const report = result && reportOn(result);
  const isJudgeable = result && !holdsRealRows(result.job) && !source.value?.isModel;
  return (
    <div class="companions">
      {fit && modelFile && (
        <section class="card stack tight">
          <h2>The model</h2>
          <p class="faint">
            {describeTraining(fit)}. Open it here later to make more rows.
            {fit.request.options.epsilon === undefined && " It is not anonymous, so guard it as you do the data."}
            {!!fit.request.options.keep && " It holds the real rows of the tables that you keep."}
            {fit.isOutdated && " It does not follow your latest changes to the data."}
          </p>
          <div class="row">
            <LinkButton icon="download" href={fileUrl(fit.id, "model")} download>
              Download the model
            </LinkButton>
            <span class="aside">{fileSize(modelFile.bytes)}</span>
          </div>
        </section>
      )}
      {isJudgeable && (
        <section class="card stack tight">
          <h2>The report</h2>
          <p class="faint">
            {report
              ? "One page that opens without relddpm. It describes the real rows too, and no guarantee covers it."
              : "These rows have not been judged yet. Do that before you share them."}
          </p>
          <div class="row">
            {report ? (
              <LinkButton icon="download" href={fileUrl(report.id, "report")} download>
                Download the report
              </LinkButton>
            ) : (
              <LinkButton icon="shield" href={linkTo("judge")}>
                Judge the rows
              </LinkButton>
            )}
          </div>
        </section>
      )}
    </div>
  );
}

/** What the report on these rows concludes, if there is one. */
function Verdict({ result }: { result: RowsResult }): VNode | null {
  const { details } = useJobDetails(reportOn(result));
  const summary = details?.command === "synthesize" ? details.summary.report?.evaluation : details?.summary;
  if (!summary || !("verdict" in summary)) return null;
  return <Notice tone={summary.verdict.status}>{summary.verdict.summary}</Notice>;
}

function DeleteResult({ result }: { result: RowsResult }): VNode {
  const [isAsking, setAsking] = useState(false);
  const attempt = useAttempt();
  const ids = jobsAbout(result).map(({ id }) => id);
  const remove = (): unknown => attempt.run(() => callServer("DELETE api/jobs/:id", { id: ids.join() }));
  return (
    <div>
      <Button look="quiet" onClick={() => setAsking(true)}>
        Delete this result
      </Button>
      <ErrorNotice problem={attempt.problem} />
      {isAsking && (
        <ConfirmDialog title="Delete this result?" action="Delete" onConfirm={remove} onClose={() => setAsking(false)}>
          <p>Its reports are deleted too. What you have downloaded or written to a database stays as it is.</p>
        </ConfirmDialog>
      )}
    </div>
  );
}

function ChosenResult({ result }: { result: RowsResult }): VNode {
  const formats = setup.value?.formats[source.value?.kind ?? "table"] ?? [];
  const formatOf = (job: JobState): string => job.request.format ?? formats[0].id;
  const [format, setFormat] = useState(formatOf(result.job));
  const inFormat = result.copies.filter((job) => !job.request.target && formatOf(job) === format);
  const copy = inFormat.find(({ status }) => status === "done") ?? inFormat.at(-1);
  const { details, problem } = useJobDetails(result.job);
  const recipe = useJobDetails(copy).details?.recipe;
  const summary = details?.command === "evaluate" ? undefined : details?.summary;
  const kept =
    summary && "tables" in summary ? (summary.tables ?? []).filter((table) => "kept" in table && table.kept) : [];
  return (
    <>
      <section class="card stack">
        <div class="row apart">
          <div>
            <h2>{details ? describeRows(details) : "Your rows"}</h2>
            <p class="faint">{describeOrigin(result, summary && "privacy" in summary ? summary.privacy : undefined)}</p>
            {result.job.request.options.where !== undefined && <code>{String(result.job.request.options.where)}</code>}
          </div>
          <DeleteResult result={result} />
        </div>
        {isSuperseded(result) && (
          <Notice tone="warn">
            These rows were made before your latest changes or training, and do not follow them. Make new ones.
          </Notice>
        )}
        {holdsRealRows(result.job) && (
          <Notice tone="warn">This result holds your real data too. Share it only where you would share that.</Notice>
        )}
        {kept.length > 0 && (
          <Notice tone="info">These tables hold the real rows: {someOf(kept.map(({ name }) => name))}.</Notice>
        )}
        <Verdict result={result} />
        <WarningList warnings={summary?.warnings ?? []} />
        <ErrorNotice problem={problem} />
        <RowsDownload
          result={result}
          format={format}
          copy={copy}
          formats={formats.map(({ id, label }) => ({ value: id, label }))}
          onFormat={setFormat}
        />
        {details && <Preview details={details} />}
        {isRepeatable(result.job) && <DatabaseTarget result={result} />}
      </section>
      <Companions result={result} />
      {copy && recipe && <RecipeCard job={copy.id} recipe={recipe} />}
    </>
  );
}

export function TakeAway(): VNode {
  const all = results.value;
  // A choice holds until there is a newer result.
  const [choice, setChoice] = useState<{ id: string; among: number }>();
  const result = all.find(({ job }) => choice?.among === all.length && job.id === choice.id) ?? all.at(0);
  return (
    <Screen narrow title="Take away" lead="Generate rows, and download them in the format that you need.">
      {model.value ? <GenerateForm /> : !result && <NoModel />}
      {result && all.length > 1 && (
        <SelectField
          label="Result"
          options={all.map((each) => ({ value: each.job.id, label: resultTitle(each) }))}
          value={result.job.id}
          onChange={(id) => setChoice({ id, among: all.length })}
        />
      )}
      {result ? <ChosenResult key={result.job.id} result={result} /> : <Companions result={undefined} />}
    </Screen>
  );
}
