import { html } from "../html.js";
import { pairMaps } from "../pair-maps.js";
import { errorTile, type Section, tiles } from "../parts.js";
import { eachTable, type Report, statusOf } from "../report.js";

export function trendsSection(report: Report): Section {
  return {
    id: "trends",
    title: "Correlations",
    guide: html`Do columns go together as they do in the real rows? The first two maps should look alike, and the third
      should be faint. They show Pearson's r for two numbers (a minus marks a negative one) and Cramér's V for any other
      pair. Trend error is half the gap in r, or else the share of rows that fall in the wrong combination.`,
    body: eachTable(
      report,
      ({ name, trendError, pairs }) =>
        trendError && [
          tiles(errorTile("Mean trend error", trendError, pairs, statusOf(report, "trends", name))),
          pairMaps(pairs),
        ],
    ),
  };
}
