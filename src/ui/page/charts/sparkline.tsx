import type { VNode } from "preact";
import { percent, shorten } from "../../../evaluate/report/format.js";
import { barsOf } from "../../../evaluate/report/histogram-plot.js";
import { axisFormatter } from "../../../evaluate/report/units.js";
import type { ColumnChart } from "../../column-chart.js";
import "./charts.css";
import { withOpenEnds } from "./shares.js";

const [WIDTH, HEIGHT] = [160, 26];
const MOST_LEVELS = 16;

interface Outline {
  bars: { left: number; right: number; real: number }[];
  /** Written under the chart, at its left and its right. */
  ends: [string, string];
}

function outlineOf(chart: ColumnChart): Outline | undefined {
  if (chart.kind === "none") return undefined;
  if (chart.kind === "levels") {
    const commonest = chart.levels.reduce((a, b) => (b.real > a.real ? b : a));
    const bars = chart.levels.slice(0, MOST_LEVELS).map(({ real }, i) => ({ left: i, right: i + 1, real }));
    return { bars, ends: [`Top: ${shorten(String(commonest.value), 18)}`, percent(commonest.real)] };
  }
  const histogram = withOpenEnds(chart.histogram);
  const { spike, time, whole, step } = histogram;
  const spell = axisFormatter(time);
  const bars = barsOf(histogram);
  const [first, last] = [bars[0], bars[bars.length - 1]];
  const range = [
    Number.isFinite(first.from) ? spell(first.from) : `<${spell(first.to)}`,
    Number.isFinite(last.to) ? spell(last.to - Number(whole && step === 1)) : `${spell(last.from)}+`,
  ];
  return {
    bars,
    ends: spike ? [`${spell(spike.value)} in ${percent(spike.real)}`, range.join("–")] : [range[0], range[1]],
  };
}

/** The shape of a column's real values at a glance. It is cheap enough for a long list. */
export function Sparkline({ chart }: { chart: ColumnChart }): VNode | null {
  const outline = outlineOf(chart);
  if (!outline) return null;
  const { bars, ends } = outline;
  const [start, most] = [bars[0].left, Math.max(...bars.map(({ real }) => real))];
  const across = (x: number): number => (WIDTH * (x - start)) / (bars[bars.length - 1].right - start);
  const top = (share: number): number => HEIGHT - (share > 0 ? Math.max(1, (HEIGHT * share) / most) : 0);
  const path = bars.map(
    ({ left, right, real }) => `M${across(left)} ${HEIGHT}V${top(real)}H${across(right) - 1}V${HEIGHT}`,
  );
  return (
    <div class="sparkline">
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        <path class="real" d={path.join("")} />
      </svg>
      <bdi>{ends[0]}</bdi> <span>{ends[1]}</span>
    </div>
  );
}
