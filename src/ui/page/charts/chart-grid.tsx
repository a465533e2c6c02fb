import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import { shorten } from "../../../evaluate/report/format.js";
import type { ColumnView } from "../../protocol.js";
import { Button } from "../components/button.js";
import { usePage } from "../components/pager.js";
import { ColumnCard } from "./column-card.js";

const CARDS_ON_PAGE = 24;

interface GridProps {
  columns: readonly ColumnView[];
  /** What the filled and the outlined bars show. */
  legend: [real: string, synthetic: string];
  card?: (column: ColumnView) => VNode;
  /** The names of columns that have shifted, which are listed as short cuts to their charts. */
  noted?: readonly string[];
  /** Controls, which stand before the search field. */
  children?: ComponentChildren;
}

const plainCard = ({ name, chart }: ColumnView): VNode => <ColumnCard name={name} chart={chart} />;

/** The charts of a table, a page at a time. */
export function ChartGrid({ columns, legend, card = plainCard, noted, children }: GridProps): VNode {
  const [search, setSearch] = useState("");
  const charted = [...columns.entries()].filter(([, { chart }]) => chart.kind !== "none" || chart.missing.real > 0);
  const found = charted.filter(([, { name }]) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const [shown, pager] = usePage(found, CARDS_ON_PAGE, "charts");
  return (
    <div class="stack tight">
      <div class="row apart chart-tools">
        <div class="row">
          {children}
          {(charted.length > 6 || search !== "") && (
            <input
              type="search"
              aria-label="Find a column"
              placeholder="Find a column"
              value={search}
              onInput={({ currentTarget }) => setSearch(currentTarget.value)}
            />
          )}
          {pager}
        </div>
        {noted && (
          <p class="shifted aside">
            {noted.length > 0 && "Shifted most:"}
            {noted.map((name) => (
              <Button
                key={name}
                look="quiet"
                aria-pressed={search === name}
                onClick={() => setSearch(search === name ? "" : name)}
              >
                {shorten(name, 24)}
              </Button>
            ))}
          </p>
        )}
        <p class="row aside">
          <span>
            <i class="key real" /> {legend[0]}
          </span>
          <span>
            <i class="key synthetic" /> {legend[1]}
          </span>
        </p>
      </div>
      <div class="chart-grid">
        {shown.map(([position, column]) => (
          <Fragment key={position}>{card(column)}</Fragment>
        ))}
      </div>
      {found.length === 0 && (
        <p class="faint">
          {search ? "No chart has such a name." : "Ids and free text have no charts, and there is no other column."}
        </p>
      )}
    </div>
  );
}
