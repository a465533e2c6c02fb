import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { SourceDetails } from "../../../protocol.js";
import { SelectField, TextField } from "../../components/field.js";
import { usePage } from "../../components/pager.js";
import { amountOf } from "../../format.js";
import { ColumnRow, isPersonal, type ListedColumn } from "./column-row.js";

const COLUMNS_LISTED = 25;

const urgency = ({ column }: ListedColumn): number => (column.doubt ? 0 : isPersonal(column) ? 1 : 2);

function listColumns({ inspection, tables }: SourceDetails): ListedColumn[] {
  return inspection.tables.flatMap((table) => {
    const views = tables.find(({ name }) => name === table.name)?.columns;
    return table.columns.map((column, at) => ({
      key: `column ${at} of ${table.name}`,
      table,
      column,
      view: views?.[at],
    }));
  });
}

/** The columns of all tables, with doubtful and personal ones first. */
export function ColumnList({ details }: { details: SourceDetails }): VNode {
  const [search, setSearch] = useState("");
  const [table, setTable] = useState("");
  // A column keeps its place when it is corrected, so that it does not jump from under the pointer.
  const ranks = useRef(new Map<string, number>()).current;
  const all = useMemo(() => {
    const listed = listColumns(details);
    for (const each of listed) if (!ranks.has(each.key)) ranks.set(each.key, urgency(each));
    return listed.sort((a, b) => (ranks.get(a.key) ?? 0) - (ranks.get(b.key) ?? 0));
  }, [details]);
  const found = all.filter(
    (each) => (!table || each.table.name === table) && each.column.name.toLowerCase().includes(search.toLowerCase()),
  );
  const [shown, pager] = usePage(found, COLUMNS_LISTED, "columns");
  const doubtful = all.filter(({ column }) => column.doubt).length;
  const personal = all.filter(({ column }) => isPersonal(column)).length;
  const names = details.inspection.tables.map(({ name }) => name);
  return (
    <>
      <div class="row">
        {doubtful > 0 && <span class="badge warn">{amountOf(doubtful, "column")} to check</span>}
        {personal > 0 && <span class="badge personal">{amountOf(personal, "personal column")}</span>}
      </div>
      <div class="row apart bottom">
        <div class="row bottom">
          <TextField label="Find a column" value={search} onChange={setSearch} />
          {names.length > 1 && (
            <SelectField
              label="Table"
              options={[{ value: "", label: "All" }, ...names]}
              value={table}
              onChange={setTable}
            />
          )}
        </div>
        {pager}
      </div>
      <div class="card flush">
        <table class="column-list">
          <thead>
            <tr>
              <th scope="col">Column</th>
              <th scope="col">Type</th>
              <th scope="col">Why</th>
              <th scope="col">Values</th>
              <th scope="col">
                <span class="unseen">Changes</span>
              </th>
            </tr>
          </thead>
          {shown.map((listed) => (
            <ColumnRow key={listed.key} listed={listed} />
          ))}
        </table>
        {found.length === 0 && <p class="empty faint">No column has “{search}” in its name.</p>}
      </div>
      <p class="aside">
        Personal data is recognised by rules, which can miss a column. The values of a category are copied, so choose a
        fake for any that names a person.
      </p>
    </>
  );
}
