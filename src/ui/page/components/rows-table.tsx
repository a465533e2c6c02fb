import type { VNode } from "preact";
import { usePage } from "./pager.js";

const [ROWS_ON_PAGE, COLUMNS_ON_PAGE] = [50, 30];

interface RowsProps {
  /** Names the table for screen readers. */
  label: string;
  columns: readonly string[];
  rows: readonly (readonly unknown[])[];
  /** Picks the cells to mark as generated. */
  isMade?: (row: number, column: number) => boolean;
}

const isNumeric = (cell: unknown): boolean => /^-?[\d.,]+$/.test(String(cell));

/** Rows as text, a page of rows and of columns at a time. */
export function RowsTable({ label, columns, rows, isMade }: RowsProps): VNode {
  const [shownRows, rowPager, firstRow] = usePage(rows, ROWS_ON_PAGE, "rows");
  const [positions, columnPager] = usePage([...columns.keys()], COLUMNS_ON_PAGE, "columns");
  const numeric = new Set(positions.filter((at) => shownRows.every((row) => row[at] === null || isNumeric(row[at]))));
  const align = (at: number): string => (numeric.has(at) ? "number" : "");
  return (
    <div class="stack tight">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section class="rows" aria-label={label} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {positions.map((at) => (
                <th key={at} scope="col" class={align(at)}>
                  {columns[at]}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shownRows.map((row, i) => (
              <tr key={i}>
                {positions.map((at) => (
                  <td key={at} class={`${align(at)} ${isMade?.(firstRow + i, at) ? "made" : ""}`}>
                    {row[at] === null ? <i class="faint">empty</i> : String(row[at])}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {(rows.length > ROWS_ON_PAGE || columns.length > COLUMNS_ON_PAGE) && (
        <div class="row pager">
          {columnPager}
          {rowPager}
        </div>
      )}
    </div>
  );
}
