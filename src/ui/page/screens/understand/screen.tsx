import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OpenedSource, SourceDetails } from "../../../protocol.js";
import { Button, LinkButton } from "../../components/button.js";
import { WarningList } from "../../components/notice.js";
import { OptionsForm } from "../../components/options-form.js";
import { RowsTable } from "../../components/rows-table.js";
import { Screen } from "../../components/screen.js";
import { SET_ELSEWHERE } from "../../components/source-status.js";
import { TablePicker } from "../../components/table-picker.js";
import { Tabs } from "../../components/tabs.js";
import { changeOptions } from "../../corrections.js";
import { useDraft } from "../../draft.js";
import { amountOf, sourceTitle } from "../../format.js";
import { linkTo } from "../../route.js";
import { details, isBusy, source } from "../../store.js";
import { changeProblem, ProblemAt, ProblemElsewhere } from "./change-status.js";
import { ColumnList } from "./columns.js";
import { FactList, TablesWithFacts } from "./facts.js";
import { HistoryEditor } from "./history.js";
import { TablesAndKeys } from "./keys.js";
import "./understand.css";

const TABS = ["Columns", "Tables and keys", "Histories and facts", "Rows"] as const;

function Reading({ opened }: { opened: OpenedSource }): VNode {
  const [options, setOptions] = useState(opened.options);
  const apply = (event: Event): void => {
    event.preventDefault();
    changeOptions("reading", ({ schema }) => ({ ...options, schema }));
  };
  return (
    <form class="card stack" onSubmit={apply}>
      <OptionsForm
        command="inspect"
        title="Not what you expected? Change how it is read"
        omit={SET_ELSEWHERE}
        values={options}
        onChange={setOptions}
        problem={changeProblem()}
      >
        <Button type="submit">Read it again</Button>
      </OptionsForm>
      <ProblemAt place="reading" />
    </form>
  );
}

function describeSize({ inspection: { tables, kind } }: SourceDetails): string {
  const total = (count: (table: (typeof tables)[number]) => number): number =>
    tables.reduce((sum, table) => sum + count(table), 0);
  const [rows, columns] = [total((table) => table.rows), total((table) => table.columns.length)];
  const size = `${amountOf(rows, "row")} and ${amountOf(columns, "column")}`;
  const whole = tables.length > 1 ? `${amountOf(tables.length, "table")} with ${size}` : size;
  return kind === "model"
    ? `A model that has learned ${whole}. It is ready to generate rows.`
    : `${whole}. Check how they were understood, and change what is wrong.`;
}

export function Understand(): VNode | null {
  const tab = useDraft<(typeof TABS)[number]>("understand-tab", "Columns");
  const chosen = useDraft("understand-table", "");
  const [opened, known] = [source.value, details.value];
  if (!opened || !known) return null;
  const { inspection } = known;
  const { tables } = inspection;
  const table = tables.find(({ name }) => name === chosen.value) ?? tables[0];
  const view = known.tables.find(({ name }) => name === table.name);
  const choose = (name: string): void => {
    chosen.value = name;
  };
  const tableSelect = <TablePicker tables={tables} value={table.name} onChange={choose} />;
  // A doubt stands beside its column.
  const doubts = tables.flatMap(({ columns }) => columns.flatMap(({ doubt }) => doubt ?? []));
  const warnings = inspection.warningDetails
    .map(({ message }) => message)
    .filter((message) => !doubts.some((doubt) => message.includes(doubt)));
  const actions = (
    <>
      <span class="faint" role="status">
        {isBusy(opened) && "Applying your change…"}
      </span>
      <LinkButton look="primary" icon="next" href={linkTo(opened.isModel ? "steer" : "train")}>
        {opened.isModel ? "Next: steer" : "Next: train"}
      </LinkButton>
    </>
  );
  return (
    <Screen title={sourceTitle(opened)} lead={describeSize(known)} actions={actions}>
      <ProblemElsewhere />
      <WarningList warnings={warnings} />
      <Tabs
        label="What was understood"
        names={TABS.filter((name) => name !== "Tables and keys" || opened.kind === "database")}
        value={tab.value}
        onChange={(name) => (tab.value = name)}
      >
        {tab.value === "Columns" && <ColumnList details={known} />}
        {tab.value === "Tables and keys" && <TablesAndKeys tables={tables} table={table} onChoose={choose} />}
        {tab.value === "Histories and facts" && (
          <>
            <div class="row">
              {tableSelect}
              <TablesWithFacts inspection={inspection} onChoose={choose} />
            </div>
            <HistoryEditor table={table} />
            <FactList key={table.name} inspection={inspection} table={table} />
          </>
        )}
        {tab.value === "Rows" && (
          <>
            {tableSelect}
            <p class="faint">
              {opened.isModel ? "Some rows that the model generates." : "The first of your real rows."}
            </p>
            {view && (
              <RowsTable
                label={`Rows of ${view.name}`}
                columns={view.columns.map(({ name }) => name)}
                rows={view.rows}
              />
            )}
            {!opened.isModel && <Reading opened={opened} />}
          </>
        )}
      </Tabs>
    </Screen>
  );
}
