import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { RowShares } from "../../../evaluate/report/histogram-plot.js";
import { axisFormatter } from "../../../evaluate/report/units.js";
import type { ColumnChart } from "../../column-chart.js";
import { Button } from "../components/button.js";
import { type ColumnChoice, isChosen, type PickedValue } from "../steering/steering.js";
import { Brush } from "./brush.js";
import { HistogramView } from "./histogram-view.js";
import { LevelRow } from "./level-row.js";
import { openRange, type ValueRange } from "./range.js";
import { withOpenEnds } from "./shares.js";

const FIRST_LEVELS = 6;
/** A value beyond the first ones is shown too, if it fills this percentage of the generated rows. */
const NOTABLE_SHARE = 15;

interface CardProps {
  name: string;
  chart: ColumnChart;
  /** With these two, the card steers. */
  choice?: ColumnChoice;
  onChange?: (choice: ColumnChoice) => void;
  allowsShares?: boolean;
}

interface Line {
  label: string;
  shares: RowShares;
  /** Absent for a group that cannot be picked. */
  value?: PickedValue;
}

/** The values and groups that are listed under a histogram, or in place of one. */
function linesOf(chart: ColumnChart): Line[] {
  const occurs = ({ real, synthetic }: RowShares): boolean => real + synthetic > 0;
  const empty = occurs(chart.missing) ? [{ label: "empty", shares: chart.missing, value: null }] : [];
  if (chart.kind === "none") return empty;
  if (chart.kind === "levels") {
    const levels = chart.levels.map(({ value, ...shares }) => ({ label: String(value), shares, value }));
    return [...levels, ...(occurs(chart.other) ? [{ label: "other", shares: chart.other }] : []), ...empty];
  }
  const { spike, time } = chart.histogram;
  if (!spike) return empty;
  // On an axis of time, the spike is a whole month or the like, and no single value.
  const label = `${time ? "in" : "exactly"} ${time ? axisFormatter(time)(spike.value) : spike.value}`;
  return [{ label, shares: spike, value: time ? undefined : spike.value }, ...empty];
}

function RangeFields({
  name,
  range,
  onChange,
}: {
  name: string;
  range: ValueRange;
  onChange: (range: ValueRange) => void;
}): VNode {
  const field = (end: "from" | "to", word: string): VNode => (
    <label>
      {word}
      <input
        type="text"
        aria-label={`${name} ${word}`}
        placeholder="any"
        autocomplete="off"
        value={range[end]}
        onInput={({ currentTarget }) => onChange({ ...range, [end]: currentTarget.value })}
      />
    </label>
  );
  return (
    <div class="range-fields aside">
      {field("from", "from")}
      {field("to", range.isClosed ? "to" : "to under")}
    </div>
  );
}

/** A column's generated values beside its real ones. */
export function ColumnCard({ name, chart, choice = {}, onChange, allowsShares }: CardProps): VNode {
  const [isExpanded, setExpanded] = useState(false);
  const histogram = useMemo(() => chart.kind === "histogram" && withOpenEnds(chart.histogram), [chart]);
  const range = choice.range ?? (histogram && openRange(histogram));
  const { values = [], shares } = choice;
  const shareOf = (value?: PickedValue): string => shares?.find((each) => each.value === value)?.percent ?? "";
  const setRange = (next: ValueRange): void => onChange?.({ ...choice, range: next });
  const pick = (value: PickedValue) => (isPicked: boolean) =>
    onChange?.({ ...choice, values: isPicked ? [...values, value] : values.filter((each) => each !== value) });
  const setShare = (value: PickedValue, percent: string): void =>
    onChange?.({ ...choice, shares: [...(shares ?? []).filter((each) => each.value !== value), { value, percent }] });

  const lines = linesOf(chart);
  const isFolded = lines.length > FIRST_LEVELS + 1;
  const isShown = ({ value, shares: { synthetic } }: Line, i: number): boolean =>
    i < FIRST_LEVELS ||
    value === null ||
    values.some((each) => each === value) ||
    shareOf(value) !== "" ||
    synthetic >= NOTABLE_SHARE;
  const shown = isFolded && !isExpanded ? lines.filter(isShown) : lines;
  const most =
    chart.kind === "levels" ? Math.max(...lines.flatMap((line) => [line.shares.real, line.shares.synthetic])) : 100;
  return (
    <section
      class={isChosen(choice) ? "card column-card steered" : "card column-card"}
      aria-label={`Column ${name}`}
      data-short={lines.every(({ label }) => label.length <= 8) || undefined}
    >
      <header>
        <h3 title={name}>
          <bdi>{name}</bdi>
        </h3>
        {onChange && isChosen(choice) && (
          <Button look="quiet" onClick={() => onChange({})}>
            Clear
          </Button>
        )}
        {onChange && allowsShares && chart.kind === "levels" && (
          <Button look="quiet" onClick={() => onChange(shares ? {} : { shares: [] })}>
            {shares ? "Pick values" : "Set shares"}
          </Button>
        )}
      </header>
      {histogram && range && (
        <>
          <HistogramView label={`Histogram of ${name}`} histogram={histogram}>
            {onChange && <Brush name={name} histogram={histogram} range={range} onChange={setRange} />}
          </HistogramView>
          {onChange && <RangeFields name={name} range={range} onChange={setRange} />}
        </>
      )}
      {chart.kind === "none" && <p class="aside">Made up, and not modelled.</p>}
      {shown.map(({ value, ...line }) => (
        <LevelRow
          key={JSON.stringify(value) ?? "other"}
          {...line}
          most={most}
          isGroup={value === null || value === undefined}
          isPicked={values.some((each) => each === value)}
          onPick={onChange && !shares && value !== undefined ? pick(value) : undefined}
        >
          {shares && value !== undefined ? (
            <input
              type="text"
              class="share"
              inputMode="decimal"
              aria-label={`Percent of ${line.label}`}
              placeholder={`${Math.round(line.shares.synthetic)}%`}
              value={shareOf(value)}
              onInput={({ currentTarget }) => setShare(value, currentTarget.value)}
            />
          ) : undefined}
        </LevelRow>
      ))}
      {shares && <p class="aside">Type a percentage. The other values keep their proportions.</p>}
      {isFolded && (
        <Button look="quiet" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? "Show fewer" : `Show all ${lines.length}`}
        </Button>
      )}
    </section>
  );
}
