import type { VNode } from "preact";
import type { TableInspection } from "../../../../api/inspection.js";
import type { TableSchema } from "../../../../schema/schema.js";
import { Button } from "../../components/button.js";
import { SelectField } from "../../components/field.js";
import { correctionsOf, correctTable } from "../../corrections.js";
import { amountOf, asSentence } from "../../format.js";
import { source } from "../../store.js";
import { ProblemAt } from "./change-status.js";
import { ColumnPicker } from "./column-picker.js";

const PLACE = "history";

function describeHistory({ history }: TableInspection): string {
  if (!history) {
    return "Each row stands on its own. If several belong to one person or thing, such as a patient's visits, choose the column that they share.";
  }
  const { entities, entity, order, constant = [] } = history;
  const count = order === undefined ? amountOf(entities, "group") : amountOf(entities, "history", "histories");
  const ordering = order === undefined ? "" : `, in the order of ${order}`;
  const constants = constant.length > 0 ? ` Within each, these never change: ${constant.join(", ")}.` : "";
  return `The rows form ${count}, one for each ${entity.join(" and ")}${ordering}.${constants}`;
}

export function HistoryEditor({ table }: { table: TableInspection }): VNode {
  const declared = correctionsOf(table.name).history;
  const found = table.history || undefined;
  const entity = declared === false ? [] : [declared?.entity ?? found?.entity ?? []].flat();
  const order = (declared ? declared.order : undefined) ?? found?.order ?? "";
  const names = table.columns.map(({ name }) => name);
  const declare = (history: TableSchema["history"]): void => correctTable(PLACE, table.name, () => ({ history }));
  return (
    <section class="card stack">
      <div class="stack tight">
        <h2>Histories</h2>
        <p>{describeHistory(table)}</p>
        {found?.evidence && <p class="aside">{asSentence(`worked out because ${found.evidence.join("; ")}`)}</p>}
      </div>
      {!source.value?.isModel && (
        <div class="row bottom">
          <ColumnPicker
            label="Rows belong together by"
            names={names}
            value={entity}
            onChange={(chosen) => declare(chosen.length > 0 && { entity: chosen })}
          />
          {entity.length > 0 && (
            <SelectField
              label="In the order of"
              options={[{ value: "", label: "Work it out" }, ...names]}
              value={order}
              onChange={(chosen) => declare({ entity, order: chosen || undefined })}
            />
          )}
          {declared !== undefined && (
            <Button look="quiet" aria-label="Reset the histories" onClick={() => declare(undefined)}>
              Reset
            </Button>
          )}
        </div>
      )}
      <ProblemAt place={PLACE} />
    </section>
  );
}
