import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Inspection, TableInspection } from "../../../../api/inspection.js";
import type { Evidence } from "../../../../constraints/evidence.js";
import { Button } from "../../components/button.js";
import { TextField } from "../../components/field.js";
import { usePage } from "../../components/pager.js";
import { correctionsOf, correctTable } from "../../corrections.js";
import { useDraft } from "../../draft.js";
import { amountOf, withCommas } from "../../format.js";
import { source } from "../../store.js";
import { ProblemAt } from "./change-status.js";

const PLACE = "facts";
const FACTS_LISTED = 25;

interface ListedFact {
  text: string;
  note: string;
  isKept: boolean;
  /** The list in a schema that switches it: `ignoreFacts` off, and `rules` on. Absent if it cannot be switched. */
  list?: "ignoreFacts" | "rules";
}

function describeEvidence({ rows, brokenBy }: Partial<Evidence>): string {
  if (rows === undefined) return "Found in the real rows";
  return `Holds in all ${brokenBy ? `but ${withCommas(brokenBy)} of ` : ""}${amountOf(rows, "real row")}`;
}

function listFacts({ facts = [] }: Inspection, table: TableInspection): ListedFact[] {
  const { rules = [], ignoreFacts = [] } = correctionsOf(table.name);
  const found = (text: string, evidence: Partial<Evidence>, scope = ""): ListedFact => ({
    text,
    note: describeEvidence(evidence) + scope,
    isKept: !ignoreFacts.includes(text),
    list: "ignoreFacts",
  });
  const listed = [
    ...facts.filter((fact) => fact.table === table.name).map((fact) => found(fact.text, fact, ", across tables")),
    ...(table.history ? (table.history.facts ?? []) : []).map((fact) => found(fact.text, fact, ", from row to row")),
    ...table.rules.map((rule): ListedFact => {
      const text = rule.sql;
      if (rules.includes(text)) return { text, note: "Your rule", isKept: true, list: "rules" };
      if (!rule.found) return { text, note: "Declared with the data", isKept: true };
      if (rule.kept || rule.ignored) return found(text, rule);
      return { text, note: `${describeEvidence(rule)}. Tick it to make it a rule`, isKept: false, list: "rules" };
    }),
  ];
  // What the inspection does not list, such as a rule that it has refused, must still be removable.
  const unlisted = (texts: string[]): string[] => texts.filter((text) => !listed.some((fact) => fact.text === text));
  return [
    ...listed,
    ...unlisted(ignoreFacts).map(
      (text): ListedFact => ({ text, note: "Switched off", isKept: false, list: "ignoreFacts" }),
    ),
    ...unlisted(rules).map((text): ListedFact => ({ text, note: "Your rule", isKept: true, list: "rules" })),
  ];
}

/** Leads to the tables of a database that have histories or facts. */
export function TablesWithFacts({
  inspection,
  onChoose,
}: {
  inspection: Inspection;
  onChoose: (table: string) => void;
}): VNode | null {
  const found = inspection.tables.filter((table) => table.history || listFacts(inspection, table).length > 0);
  if (inspection.tables.length < 2 || found.length === 0) return null;
  return (
    <div>
      <span class="faint">Found in</span>
      {found.map(({ name }) => (
        <Button key={name} look="quiet" onClick={() => onChoose(name)}>
          {name}
        </Button>
      ))}
    </div>
  );
}

export function FactList({ inspection, table }: { inspection: Inspection; table: TableInspection }): VNode {
  const [shown, pager] = usePage(listFacts(inspection, table), FACTS_LISTED, "facts");
  const rule = useDraft("rule", "");
  // What was refused stays in the field, to be corrected.
  const isTaken = table.rules.some(({ sql, found }) => !found && sql === rule.value.trim());
  useEffect(() => {
    if (isTaken) rule.value = "";
  }, [table]);
  const isEditable = !source.value?.isModel;
  const keep = (text: string, list: "ignoreFacts" | "rules", isKept: boolean): void =>
    correctTable(PLACE, table.name, (own) => {
      const others = own[list]?.filter((each) => each !== text) ?? [];
      const texts = isKept === (list === "rules") ? [...others, text] : others;
      return { [list]: texts.length > 0 ? texts : undefined };
    });
  const add = (event: Event): void => {
    event.preventDefault();
    const { rules: own = [] } = correctionsOf(table.name);
    // A rule that was refused gives way to its correction.
    const isRefused = (sql: string): boolean =>
      source.value?.status === "failed" && !table.rules.some((each) => each.sql === sql);
    for (const refused of own.filter(isRefused)) keep(refused, "rules", false);
    keep(rule.value.trim(), "rules", true);
  };
  return (
    <section class="card stack">
      <div class="stack tight">
        <h2>Facts and rules</h2>
        <p>
          {shown.length > 0
            ? "Every generated row keeps those that are ticked."
            : "None was found. A fact is something that holds in every row, such as a total that is the sum of its parts."}
        </p>
      </div>
      {shown.map(({ text, note, isKept, list }) => (
        <label class="check" key={text}>
          <input
            type="checkbox"
            checked={isKept}
            disabled={!isEditable || !list}
            onChange={() => list && keep(text, list, !isKept)}
          />
          <span class="field">
            <code>{text}</code> <span class="aside">{note}</span>
          </span>
        </label>
      ))}
      {pager}
      {isEditable && (
        <form class="row bottom" onSubmit={add}>
          <TextField
            label="A rule of your own, in SQL"
            placeholder="ended >= started"
            grow
            required
            value={rule.value}
            onChange={(text) => (rule.value = text)}
          />
          <Button type="submit">Add the rule</Button>
        </form>
      )}
      <ProblemAt place={PLACE} />
    </section>
  );
}
