import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PreviewResult } from "../../protocol.js";
import { Button } from "../components/button.js";
import { TextField } from "../components/field.js";
import { Icon } from "../components/icon.js";
import { ErrorNotice, WarningList } from "../components/notice.js";
import { amountOf, upperFirst, withCommas } from "../format.js";
import type { Preview } from "./preview.js";
import { conditionOf, describeChoice, type SteeringDraft, UNSTEERED, whereOf, withChoice } from "./steering.js";

/** An answer that comes sooner shows no progress, which would only flicker. */
const QUICK_MS = 250;

/** "12%", "0.4%", "1 in 25,000". */
function roughShare(share: number): string {
  const rounded = (value: number): number => Number(value.toPrecision(2));
  return share >= 0.001 ? `${rounded(100 * share)}%` : `1 in ${withCommas(rounded(1 / share))}`;
}

/** With shares there are several conditions, of which no row meets two. */
function Estimate({ summary: { conditions = [] } }: Pick<PreviewResult, "summary">): VNode | null {
  const share = Math.min(
    1,
    conditions.reduce((total, each) => total + each.share, 0),
  );
  if (share === 0) return null;
  return (
    <span>
      Estimated share of the data: <b>{roughShare(share)}</b>
    </span>
  );
}

function PreviewStatus({ preview, hasCondition }: { preview: Preview; hasCondition: boolean }): VNode {
  const { result, isCurrent, problem } = preview;
  const isWaiting = !isCurrent && !problem;
  const [isWorking, setWorking] = useState(false);
  useEffect(() => {
    if (!isWaiting) return setWorking(false);
    const timer = setTimeout(() => setWorking(true), QUICK_MS);
    return () => clearTimeout(timer);
  }, [isWaiting]);
  const progress = isWorking ? preview.progress.value : undefined;
  const share = progress && progress.done > 0 && progress.total > 0 ? progress.done / progress.total : undefined;
  return (
    <div class="preview-status">
      {isWorking && <progress key={share === undefined} aria-label="Preview" {...(share && { value: share })} />}
      <div role="status">
        {isWorking && <span class="faint">{upperFirst(progress?.phase ?? "drawing rows")}…</span>}
        {isCurrent && result && hasCondition && <Estimate summary={result.summary} />}
      </div>
    </div>
  );
}

interface BarProps {
  steering: SteeringDraft;
  onChange: (steering: SteeringDraft) => void;
  preview: Preview;
  /** A condition that fits the data. */
  example?: string;
  /** Stand beside the field for SQL. */
  children: ComponentChildren;
}

/** All that steers, in one place, with how common such rows are or why there are none. */
export function ConditionBar({ steering, onChange, preview, example, children }: BarProps): VNode {
  const chips = steering.columns
    .map((chosen) => ({ ...chosen, text: describeChoice(chosen) }))
    .filter(({ text }) => text !== "");
  const editAsSql = (): void =>
    onChange({ columns: steering.columns.filter(({ shares }) => shares), sql: whereOf(steering) });
  const { problem } = preview;
  const warnings = (preview.isCurrent && preview.result?.summary.warnings) || [];
  // Folded at first, so that the charts stay in place under the pointer.
  const [showsWarnings, setShowsWarnings] = useState(false);
  return (
    <section class="card stack tight condition-bar" aria-label="Condition">
      <div class="row bottom">
        <TextField
          grow
          label="Condition in SQL"
          lines={1}
          placeholder={example && `For example: ${example}`}
          value={steering.sql}
          invalid={problem !== undefined && problem.code !== "crashed" && steering.sql.trim() !== ""}
          onChange={(sql) => onChange({ ...steering, sql })}
        />
        {children}
      </div>
      <div class="row apart">
        <div class="chips">
          {chips.map(({ table, column, text }) => (
            <span class="chip" key={JSON.stringify([table, column])}>
              <code title={text}>{text}</code>
              <button
                type="button"
                aria-label={`Remove ${text}`}
                onClick={() => onChange(withChoice(steering, { table, column }))}
              >
                <Icon name="close" />
              </button>
            </span>
          ))}
          {steering.columns.some(conditionOf) && (
            <Button look="quiet" onClick={editAsSql}>
              Edit as SQL
            </Button>
          )}
          {chips.length > 0 || steering.sql !== "" ? (
            <Button look="quiet" onClick={() => onChange(UNSTEERED)}>
              Clear all
            </Button>
          ) : (
            <span class="faint">No condition yet, so the rows are like all of the data.</span>
          )}
        </div>
        {warnings.length > 0 && (
          <button
            type="button"
            class="badge warn"
            aria-expanded={showsWarnings}
            onClick={() => setShowsWarnings(!showsWarnings)}
          >
            {amountOf(warnings.length, "warning")}
          </button>
        )}
        <PreviewStatus preview={preview} hasCondition={whereOf(steering) !== ""} />
      </div>
      {showsWarnings && <WarningList warnings={warnings} />}
      <ErrorNotice problem={problem}>
        {problem?.code === "crashed" && <Button onClick={preview.retry}>Try again</Button>}
      </ErrorNotice>
    </section>
  );
}
