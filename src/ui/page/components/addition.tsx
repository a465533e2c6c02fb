/** What the screens that add to real rows share: the job's form, and a view of what it added. */
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { JobDetails, JobState, OptionValues, TableView } from "../../protocol.js";
import { ChartGrid } from "../charts/chart-grid.js";
import { countsGenerated } from "../charts/shares.js";
import { useDraft } from "../draft.js";
import { useAttempt, useJobDetails } from "../hooks.js";
import { linkTo } from "../route.js";
import { isBusy, isModelOutdated, jobs, model, startJob, training } from "../store.js";
import { Button, LinkButton } from "./button.js";
import { CheckField } from "./field.js";
import { StaleModel } from "./missing.js";
import { ErrorNotice, Notice, WarningList } from "./notice.js";
import { OptionsForm } from "./options-form.js";
import { usePage } from "./pager.js";
import { JobStatus } from "./progress.js";
import { RowsTable } from "./rows-table.js";
import { TablePicker } from "./table-picker.js";

type Adding = "oversample" | "impute" | "complete";

export type DetailsOf<Command extends Adding> = Extract<JobDetails, { command: Command }>;

/** A job with a format or a target only writes an earlier one's rows again. */
const latestRun = (command: Adding): JobState | undefined =>
  jobs.value.findLast(
    ({ request: { options, format, target, ...own } }) =>
      own.command === command && !options.dryRun && !format && !target,
  );

interface FormProps {
  command: Adding;
  /** The button's text. */
  action: string;
  /** Those that the screen's own controls set, even if only to undefined. */
  options: OptionValues;
  isReady?: boolean;
  /** A job that is tested trains its own model, so that the test can train one like it. */
  isTested?: boolean;
  children: ComponentChildren;
}

export function AdditionForm({ command, action, options, isReady = true, isTested, children }: FormProps): VNode {
  const more = useDraft<OptionValues>(`${command}-options`, {});
  const reuses = useDraft(`${command}-reuses`, true);
  const starting = useAttempt();
  const job = latestRun(command);
  // These jobs write real rows, so the library refuses a private model.
  const isUsable = !isModelOutdated.value && training.value?.request.options.epsilon === undefined;
  const trained = command !== "complete" && isUsable && !isTested ? model.value : undefined;
  const start = (): unknown =>
    starting.run(() =>
      startJob({
        command,
        isTested,
        options: { ...more.value, ...options, model: reuses.value ? trained : undefined },
      }),
    );
  return (
    <>
      <div class="card stack">
        {children}
        {trained && (
          <CheckField
            label="Use the model that is trained already"
            hint="Otherwise one is trained for this job, which takes longer."
            value={reuses.value}
            onChange={(value) => {
              reuses.value = value;
            }}
          />
        )}
        {trained && reuses.value && <StaleModel />}
        {training.value?.request.options.epsilon !== undefined && (
          <Notice tone="warn">
            This trains a model of its own, and the formal guarantee does not cover its result.
          </Notice>
        )}
        <OptionsForm
          command={command}
          omit={[...(Object.keys(options) as (keyof OptionValues)[]), "dryRun", "replace", "dialect"]}
          values={more.value}
          problem={starting.problem ?? job?.problem}
          onChange={(values) => {
            more.value = values;
          }}
        />
        <div class="row">
          <Button look="primary" disabled={!isReady || starting.isPending || isBusy(job)} onClick={start}>
            {action}
          </Button>
        </div>
        <ErrorNotice problem={starting.problem} />
      </div>
      <JobStatus job={job} />
    </>
  );
}

function AddedRows({ tables, legend }: { tables: readonly TableView[]; legend: string }): VNode | null {
  const [name, setName] = useState("");
  const grown = tables.filter(({ rows }) => rows.length > 0).sort((a, b) => b.rowCount - a.rowCount);
  const shown = grown.find((table) => table.name === name) ?? grown.at(0);
  if (!shown) return null;
  const { columns, rows, filled } = shown;
  return (
    <>
      <div class="row apart">
        <h2>{filled ? "The first rows with a filled cell" : "The first new rows"}</h2>
        <TablePicker tables={grown} value={shown.name} onChange={setName} />
      </div>
      <RowsTable
        label={legend}
        columns={columns.map((column) => column.name)}
        rows={rows}
        isMade={filled && ((row, column) => filled[row].includes(column))}
      />
      <h2>{legend} beside the real ones</h2>
      <ChartGrid
        key={shown.name}
        columns={columns.filter(({ chart }) => !filled || countsGenerated(chart))}
        legend={["Real", legend]}
      />
    </>
  );
}

interface ResultProps<Command extends Adding> {
  command: Command;
  /** What was added, in a sentence. */
  title: (details: DetailsOf<Command>) => string;
  children: (details: DetailsOf<Command>) => ComponentChildren;
}

/** The outcome of the latest such job. It takes the focus if it arrives while the user waits. */
export function AdditionResult<Command extends Adding>({ command, title, children }: ResultProps<Command>): VNode {
  const job = latestRun(command);
  const { details, problem } = useJobDetails(job);
  const heading = useRef<HTMLHeadingElement>(null);
  const isAwaited = useRef(false);
  isAwaited.current ||= isBusy(job);
  useEffect(() => {
    if (!details || !isAwaited.current) return;
    heading.current?.focus({ preventScroll: true });
    heading.current?.closest("section")?.scrollIntoView({ block: "nearest" });
  }, [details]);
  if (!details) return <ErrorNotice problem={problem} />;
  const own = details as DetailsOf<Command>;
  return (
    <>
      <section class="card stack" aria-label="Result">
        <div class="row apart">
          <h2 ref={heading} tabIndex={-1}>
            {title(own)}
          </h2>
          <LinkButton icon="download" href={linkTo("take")}>
            Take away
          </LinkButton>
        </div>
        {children(own)}
        <WarningList warnings={(details as DetailsOf<Adding>).summary.warnings} />
      </section>
      <AddedRows tables={details.tables} legend={command === "impute" ? "Filled cells" : "New rows"} />
    </>
  );
}

interface FiguresProps {
  head: readonly string[];
  /** The first cell of a row names it, and the others are figures. */
  rows: readonly (readonly ComponentChildren[])[];
  /** What the rows are, in the plural. */
  noun: string;
}

export function FiguresTable({ head, rows, noun }: FiguresProps): VNode {
  const [shown, pager] = usePage(rows, 12, noun);
  return (
    <div class="stack tight">
      <table aria-label={noun}>
        <thead>
          <tr>
            {head.map((title, i) => (
              <th key={i} scope="col" class={i > 0 ? "number" : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, i) => (
                <td key={i} class={i > 0 ? "number" : undefined}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {pager}
    </div>
  );
}
