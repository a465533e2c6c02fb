/** `inspect` lists declared rules unread. The page reads them as training would, so that a mistake is shown where it was typed. */

import type { Inspection } from "../../api/inspection.js";
import type { ParsedOptions } from "../../api/options/parse.js";
import { profileRelations } from "../../api/pipeline/profile.js";
import type { Dataset } from "../../api/pipeline/read.js";
import { Run } from "../../base/run.js";
import { readDeclaredRules } from "../../relational/cross-rules.js";
import { markHistories } from "../../relational/history/links.js";
import { keyPathsOf } from "../../relational/key-paths.js";
import { sortRules } from "../../relational/synthesis/rules.js";
import { withSchemas } from "../../table/typed.js";

export async function refuseUnreadableRules(
  dataset: Dataset,
  { tables }: Inspection,
  { minCount }: ParsedOptions,
): Promise<void> {
  const rulesOf = ({ name }: { name: string }): readonly string[] => dataset.declarations.get(name)?.rules ?? [];
  if (tables.every((table) => rulesOf(table).length === 0)) return;
  if (dataset.single) {
    const [{ name, history, columns: schemas }] = tables;
    const { columns } = withSchemas(dataset.single.table, schemas);
    const isOrdered = !!history && history.order !== undefined;
    await sortRules([{ name, columns, isOrdered }], [], rulesOf);
    return;
  }
  const { relations } = profileRelations(dataset, { minCount }, new Run());
  markHistories(relations, dataset.declarations);
  await readDeclaredRules(keyPathsOf(relations), [], rulesOf);
}
