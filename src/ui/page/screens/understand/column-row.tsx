import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ColumnInspection, TableInspection } from "../../../../api/inspection.js";
import type { DeclaredColumn } from "../../../../schema/schema.js";
import type { ColumnType, Fake } from "../../../../table/column-schema.js";
import type { ColumnView } from "../../../protocol.js";
import { Sparkline } from "../../charts/sparkline.js";
import { Button } from "../../components/button.js";
import { TextField } from "../../components/field.js";
import { Notice } from "../../components/notice.js";
import { compact, correctionsOf, correctTable, lastChange } from "../../corrections.js";
import { amountOf, asSentence, upperFirst } from "../../format.js";
import { inPageTerms, setup, source } from "../../store.js";
import { changeProblem, ProblemAt } from "./change-status.js";

export interface ListedColumn {
  /** Differs between all columns of a source. */
  key: string;
  table: TableInspection;
  column: ColumnInspection;
  view?: ColumnView;
}

const TYPE_NAMES: Record<ColumnType, string> = {
  integer: "Whole number",
  number: "Number",
  category: "Category",
  boolean: "Yes or no",
  date: "Date",
  datetime: "Date and time",
  time: "Time of day",
  id: "Identifier (new ids)",
  text: "Text (made up)",
  ignore: "Leave empty",
};

export const isPersonal = ({ fake }: ColumnInspection): boolean =>
  setup.value?.fakes.some(({ id, isPersonal }) => id === fake && isPersonal) ?? false;

const fakeName = (fake: Fake): string => `Fake ${setup.value?.fakes.find(({ id }) => id === fake)?.label ?? fake}`;

/** `undefined` takes the column's corrections back. */
type Correct = (fields: DeclaredColumn | undefined) => void;

function TypeSelect({ name, shown, correct }: { name: string; shown: DeclaredColumn; correct: Correct }): VNode {
  const choose = (value: string): void =>
    correct(
      value in TYPE_NAMES ? { type: value as ColumnType, fake: undefined } : { type: "text", fake: value as Fake },
    );
  return (
    <select
      aria-label={`Type of ${name}`}
      value={shown.fake ?? shown.type}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {Object.entries(TYPE_NAMES).map(([type, label]) => (
        <option key={type} value={type}>
          {label}
        </option>
      ))}
      <optgroup label="Replace with">
        {setup.value?.fakes.map(({ id }) => (
          <option key={id} value={id}>
            {fakeName(id)}
          </option>
        ))}
      </optgroup>
    </select>
  );
}

function Spellings({ column, correct }: { column: ColumnInspection; correct: Correct }): VNode {
  const found = { nulls: column.nulls.join("\n"), format: column.format ?? "" };
  const [nulls, setNulls] = useState(found.nulls);
  const [format, setFormat] = useState(found.format);
  const apply = (event: Event): void => {
    event.preventDefault();
    correct({
      ...(nulls !== found.nulls && { nulls: nulls.split("\n").filter((line) => line !== "") }),
      ...(format !== found.format && { format: format || undefined }),
    });
  };
  return (
    <form class="stack tight" onSubmit={apply}>
      <div class="halves">
        <TextField
          label="Values that mean “missing”"
          hint="One on each line, such as N/A or -1. An empty cell always does."
          lines={2}
          value={nulls}
          onChange={setNulls}
        />
        <TextField
          label="How dates or numbers are written"
          hint="Such as DD/MM/YYYY. Leave it empty to have it worked out."
          value={format}
          onChange={setFormat}
        />
      </div>
      <div class="row">
        <Button type="submit">Apply</Button>
      </div>
    </form>
  );
}

function Doubt({ name, column, correct }: { name: string; column: ColumnInspection; correct?: Correct }): VNode {
  const { doubt = "", type, fake, format, nulls, minCount } = column;
  return (
    <Notice tone="warn">
      {asSentence(inPageTerms(doubt))}
      {correct && (
        <div class="row apart">
          <span class="aside">No schema file is needed: change the type above, or a spelling under More.</span>
          <Button
            aria-label={`Keep as it is: ${name}`}
            onClick={() => correct({ type, fake, format, nulls, minCount })}
          >
            Keep as it is
          </Button>
        </div>
      )}
    </Notice>
  );
}

function describeValues({ table, column: { missing, distinct } }: ListedColumn): string {
  if (distinct === undefined) return "";
  const percent = (100 * (missing ?? 0)) / table.rows;
  const gaps = percent < 1 ? "under 1" : Math.floor(percent);
  return `${amountOf(distinct, "value")}${missing ? ` · ${gaps}% missing` : ""}`;
}

function Values({ listed: { column, view } }: { listed: ListedColumn }): VNode | null {
  if (column.type === "ignore") return null;
  if (view && view.chart.kind !== "none") return <Sparkline chart={view.chart} />;
  if (column.example === undefined || column.example === null) return null;
  const isMadeUp = column.type === "id" || column.type === "text";
  return (
    <p class="example aside">
      {isMadeUp ? "Will look like" : "Such as"} <code>{String(column.example)}</code>
    </p>
  );
}

export function ColumnRow({ listed }: { listed: ListedColumn }): VNode {
  const { key, table, column } = listed;
  const [isOpen, setOpen] = useState(false);
  const columnsIn = (own: { columns?: Record<string, DeclaredColumn> }) => new Map(Object.entries(own.columns ?? {}));
  const declared = columnsIn(correctionsOf(table.name)).get(column.name);
  const correct: Correct = (fields) =>
    correctTable(key, table.name, (own) => {
      const columns = columnsIn(own);
      const changed = fields ? compact(Object.entries({ ...columns.get(column.name), ...fields })) : {};
      return { columns: compact(columns.set(column.name, changed)) };
    });
  const { kind, isModel } = source.value ?? {};
  const name = kind === "database" ? `${table.name}.${column.name}` : column.name;
  const parent = table.foreignKeys?.find(({ columns }) => columns.includes(column.name))?.references;
  // A name that two columns share addresses neither.
  const isFixed = isModel || parent !== undefined || table.columns.filter((it) => it.name === column.name).length > 1;
  const typeName = column.fake ? fakeName(column.fake) : TYPE_NAMES[column.type];
  const hasFailed = lastChange.value?.place === key && changeProblem() !== undefined;
  return (
    <tbody>
      <tr>
        <th scope="row">
          {kind === "database" && <p class="aside">{table.name}</p>}
          <b>{column.name}</b>
          <p class="aside">{describeValues(listed)}</p>
        </th>
        <td>
          {isFixed ? (
            <span>{parent === undefined ? typeName : `Refers to ${parent}`}</span>
          ) : (
            <TypeSelect name={name} shown={declared?.type ? declared : column} correct={correct} />
          )}
        </td>
        <td>
          {isPersonal(column) && <span class="badge personal">Personal</span>}{" "}
          {declared && <span class="badge info">Changed</span>}{" "}
          <span class="aside">{parent === undefined ? upperFirst(column.reason ?? "") : "A foreign key"}</span>
          {table.kept && <p class="aside">Its table is copied as it is.</p>}
          {declared?.type === "category" && <p>Its real values will appear in the generated rows.</p>}
        </td>
        <td>
          <Values listed={listed} />
        </td>
        <td class="number">
          {!isFixed && (
            <Button
              look="quiet"
              aria-label={`More for ${name}`}
              aria-expanded={isOpen}
              onClick={() => setOpen(!isOpen)}
            >
              More
            </Button>
          )}
          {declared && (
            <Button look="quiet" aria-label={`Reset ${name}`} onClick={() => correct(undefined)}>
              Reset
            </Button>
          )}
        </td>
      </tr>
      {(isOpen || hasFailed || column.doubt) && (
        <tr>
          <td colSpan={5}>
            <div class="stack tight">
              {column.doubt && <Doubt name={name} column={column} correct={isFixed ? undefined : correct} />}
              {isOpen && <Spellings key={[column.format, column.nulls].join()} column={column} correct={correct} />}
              <ProblemAt place={key} />
            </div>
          </td>
        </tr>
      )}
    </tbody>
  );
}
