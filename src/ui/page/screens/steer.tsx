import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { ColumnView, ItemReference, OptionValues, TableView } from "../../protocol.js";
import { ChartGrid } from "../charts/chart-grid.js";
import { ColumnCard } from "../charts/column-card.js";
import { shiftOf } from "../charts/shares.js";
import { Button } from "../components/button.js";
import { TextField } from "../components/field.js";
import { NoModel, StaleModel } from "../components/missing.js";
import { ErrorNotice } from "../components/notice.js";
import { OptionsForm, readNumber } from "../components/options-form.js";
import { RowsTable } from "../components/rows-table.js";
import { Screen } from "../components/screen.js";
import { TablePicker } from "../components/table-picker.js";
import { useDraft } from "../draft.js";
import { amountOf, withCommas } from "../format.js";
import { useAttempt } from "../hooks.js";
import { goTo } from "../route.js";
import { ConditionBar } from "../steering/condition-bar.js";
import { usePreview } from "../steering/preview.js";
import { conditionOf, isChosen, steeringOptions, UNSTEERED, withChoice } from "../steering/steering.js";
import { details, isModelOutdated, model, source, startJob } from "../store.js";
import "./steer.css";

const SHOWN_ROWS = 20;
const MOST_SHIFTED = 5;
/** In percent, beyond what chance explains. */
const LEAST_SHIFT = 3;

function exampleCondition(table: string | undefined, columns: readonly ColumnView[]): string | undefined {
  const found = columns.flatMap(({ name, chart }) =>
    chart.kind === "levels" ? [{ table, column: name, values: [chart.levels[0].value] }] : [],
  );
  const [first, second] = found.slice(0, 2).map(conditionOf);
  return second && first.length + second.length < 45 ? `${first} OR ${second}` : first;
}

/** The columns that the steering has moved, though it does not choose them. */
function mostShifted({ columns, rowCount }: TableView, isSteered: (name: string) => boolean): string[] {
  return columns
    .filter(({ name }) => !isSteered(name))
    .map(({ name, chart }) => ({ name, shift: shiftOf(chart, rowCount) }))
    .filter(({ shift }) => shift >= LEAST_SHIFT)
    .sort((a, b) => b.shift - a.shift)
    .slice(0, MOST_SHIFTED)
    .map(({ name }) => name);
}

function Steering({ input }: { input: ItemReference }): VNode {
  const steering = useDraft("steering", UNSTEERED);
  const size = useDraft("generate-size", "");
  const more = useDraft<OptionValues>("generate", {});
  const tableName = useDraft("steer-table", "");
  const generating = useAttempt();
  const isDatabase = source.value?.kind === "database";

  const steered = steeringOptions(steering.value);
  // One seed for all previews, so that a chart changes only because the steering does.
  const { seed = 1, rule, set, guidance } = more.value;
  const preview = usePreview({ model: input, options: { ...steered, seed, rule, set, guidance } });
  const { result } = preview;
  const tables = result?.tables ?? details.value?.tables ?? [];
  const shown = tables.find(({ name }) => name === tableName.value) ?? tables[0];
  const table = isDatabase ? shown.name : undefined;
  const choiceOf = (column: string) =>
    steering.value.columns.find((each) => each.table === table && each.column === column);
  const shifted = useMemo(
    () =>
      result && (steered.where || steered.share) ? mostShifted(shown, (name) => choiceOf(name) !== undefined) : [],
    [shown],
  );

  const rowsTable = useMemo(
    () => (
      <RowsTable
        label="Preview"
        columns={shown.columns.map(({ name }) => name)}
        rows={shown.rows.slice(0, SHOWN_ROWS)}
      />
    ),
    [shown],
  );

  const generate = (): unknown =>
    generating.run(async () => {
      const options = { ...more.value, ...steered, [isDatabase ? "scale" : "rows"]: readNumber(size.value) };
      await startJob({ command: "sample", input, options });
      goTo("take");
    });
  // A condition names one table.
  const otherTable = steering.value.columns.find((each) => each.table !== table && isChosen(each))?.table;
  const card = ({ name, chart }: ColumnView): VNode => (
    <ColumnCard
      name={name}
      chart={chart}
      choice={choiceOf(name)}
      allowsShares={!isDatabase}
      onChange={
        otherTable === undefined
          ? (choice) => (steering.value = withChoice(steering.value, { table, column: name, ...choice }))
          : undefined
      }
    />
  );
  const realRows = details.value?.inspection.tables[0].rows ?? 0;
  const baseline = source.value?.isModel || result?.baseline === "model" ? "The model, unsteered" : "Real";
  return (
    <>
      <ConditionBar
        steering={steering.value}
        onChange={(next) => {
          steering.value = next;
        }}
        preview={preview}
        example={exampleCondition(table, shown.columns)}
      >
        <TextField
          numeric
          label={isDatabase ? "Times the size" : "Rows"}
          placeholder={isDatabase ? "1" : withCommas(realRows)}
          value={size.value}
          onChange={(text) => {
            size.value = text;
          }}
        />
        <Button
          look="primary"
          icon="next"
          disabled={generating.isPending || isModelOutdated.value || preview.problem?.code === "invalid_option"}
          onClick={generate}
        >
          Generate
        </Button>
      </ConditionBar>
      <ErrorNotice problem={generating.problem} />
      <div class={preview.isCurrent ? "stack" : "stack outdated"}>
        <ChartGrid key={shown.name} columns={shown.columns} legend={[baseline, "Preview"]} card={card} noted={shifted}>
          <TablePicker
            tables={tables}
            value={shown.name}
            onChange={(name) => {
              tableName.value = name;
            }}
          />
          {otherTable !== undefined && (
            <span class="aside">To steer here, first clear the choices in {otherTable}.</span>
          )}
        </ChartGrid>
      </div>
      <OptionsForm
        command="sample"
        omit={["where", "share", "replace", "dialect", isDatabase ? "scale" : "rows"]}
        values={more.value}
        problem={generating.problem ?? preview.problem}
        onChange={(values) => {
          more.value = values;
        }}
      />
      {result && (
        <details class="card preview-rows" open aria-busy={!preview.isCurrent}>
          <summary>
            Preview of {amountOf(shown.rowCount, "row")}
            {!preview.isCurrent && ", from before the last change"}
          </summary>
          {rowsTable}
        </details>
      )}
    </>
  );
}

export function Steer(): VNode {
  const lead =
    source.value?.kind === "database"
      ? "Drag across a chart or tick values in one table. It and the tables below it follow."
      : "Drag across a chart, tick values or set shares. Every other column follows.";
  return (
    <Screen title="Steer" lead={lead}>
      <StaleModel />
      {model.value ? <Steering key={JSON.stringify(model.value)} input={model.value} /> : <NoModel />}
    </Screen>
  );
}
