import { counted } from "../../../base/text.js";
import { score } from "../format.js";
import { html } from "../html.js";
import { aside, meter, named, type Section, table, tile, tiles } from "../parts.js";
import { eachTable, type Report, statusOf } from "../report.js";

const MOST_COLUMNS = 5;
/** A bar is full at this loss of AUC, or at the largest if that is more. */
const FULL_BAR = 0.1;

export function detectorSection(report: Report): Section {
  return {
    id: "detector",
    title: "Detection",
    guide: html`Can a machine tell the synthetic rows from real ones? Boosted trees try: an AUC of 0.5 is a coin toss,
      and 1 means that they always can. A column gives the rows away if the AUC falls when it is shuffled.`,
    body: eachTable(report, ({ name, detector }) => {
      if (!detector) return undefined;
      const { auc, against, rows, telltales } = detector;
      const most = Math.max(FULL_BAR, telltales[0]?.aucDrop ?? 0);
      return [
        tiles(tile("Detector AUC", auc, score, { status: statusOf(report, "detector", name), beside: { ideal: 0.5 } })),
        table(
          ["Columns that give the rows away", "AUC lost"],
          telltales.slice(0, MOST_COLUMNS).map(({ column, aucDrop }) => [named(column), meter(aucDrop, most, score)]),
        ),
        aside(`Measured on ${counted(rows, "synthetic row")} and as many ${against} rows.`),
      ];
    }),
  };
}
