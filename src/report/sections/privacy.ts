import { counted } from "../../base/text.js";
import { percent } from "../format.js";
import { html } from "../html.js";
import { aside, type Section, tile, tiles } from "../parts.js";
import { eachTable, type Report, statusOf } from "../report.js";

export function privacy(report: Report): Section {
  return {
    id: "privacy",
    title: "Privacy",
    guide: html`Did the model memorise rows? An exact copy equals a real row, and a near copy is far nearer to one real
      row than to any other. Real rows repeat by chance too, so only an excess over the holdout counts. The DCR share is
      the rows that are nearer to a training row than to a holdout row: well above 50% means memorising.
      <b>These are checks, and no guarantee of privacy.</b>`,
    body: eachTable(
      report,
      ({ name, privacy, rows }) =>
        privacy && [
          tiles(
            tile("Exact copies", privacy.exactCopies, percent, { status: statusOf(report, "exactCopies", name) }),
            tile("Near copies", privacy.nearCopies, percent, { status: statusOf(report, "nearCopies", name) }),
            tile("DCR share", privacy.dcrShare, percent, { status: statusOf(report, "dcrShare", name) }),
          ),
          privacy.rowsSearched > 0 &&
            privacy.rowsSearched < rows.synthetic &&
            aside(`Neighbours were searched for a sample of ${counted(privacy.rowsSearched, "synthetic row")}.`),
        ],
    ),
  };
}
