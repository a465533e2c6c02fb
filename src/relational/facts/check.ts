import type { Run } from "../../base/run.js";
import type { Constraint } from "../../constraints/constraint.js";
import { Windows } from "../../constraints/window.js";
import { keyPathsOf } from "../key-paths.js";
import { generationOrder } from "../order.js";
import type { Link, Relation } from "../relation.js";
import { crossConstraints } from "./constraints.js";
import { describeFact, type IgnoredFacts } from "./found.js";
import { searchFacts } from "./search.js";
import { specifyFacts } from "./specify.js";

/** The facts across the tables of a real database. They count violations in any database that has the same columns. */
export async function findTableFacts(
  relations: readonly Relation[],
  ignored: IgnoredFacts,
  run: Run,
): Promise<Constraint[]> {
  const order = generationOrder(relations);
  const { facts } = await searchFacts(order, ignored, run);
  const locate = {
    table: (relation: Relation) => order.indexOf(relation),
    link: (link: Link) => link.child.toParents.indexOf(link),
  };
  const specs = order.map((own) =>
    specifyFacts(
      own,
      facts.filter(({ relation }) => relation === own),
      locate,
      () => 0,
    ),
  );
  const constraints = await crossConstraints(keyPathsOf(order), specs, facts.map(describeFact), new Windows());
  return constraints.filter(({ kind }) => kind !== "transform");
}
