import type { ComponentChildren, VNode } from "preact";
import type { Problem } from "../../protocol.js";
import { asSentence } from "../format.js";
import { inPageTerms } from "../store.js";
import { Icon } from "./icon.js";

const ICONS = { info: "info", pass: "check", warn: "warning", fail: "warning" } as const;
const ROLES = { info: undefined, pass: "status", warn: undefined, fail: "alert" } as const;

export function Notice({ tone, children }: { tone: keyof typeof ICONS; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={ROLES[tone]}>
      <Icon name={ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

interface ErrorProps {
  problem: Pick<Problem, "cause" | "remedy"> | undefined;
  /** A button that helps. */
  children?: ComponentChildren;
}

/** Stands beside what caused the problem. */
export function ErrorNotice({ problem, children }: ErrorProps): VNode | null {
  if (!problem) return null;
  return (
    <Notice tone="fail">
      <b>{inPageTerms(problem.cause)}</b>
      {problem.remedy && <p>{inPageTerms(problem.remedy)}</p>}
      {children && <div class="row">{children}</div>}
    </Notice>
  );
}

const MOST_SHOWN = 3;

export function WarningList({ warnings }: { warnings: readonly string[] }): VNode | null {
  if (warnings.length === 0) return null;
  const list = (some: readonly string[]): VNode[] =>
    some.map((each) => <p key={each}>{asSentence(inPageTerms(each))}</p>);
  return (
    <Notice tone="warn">
      <div class="stack tight">
        {list(warnings.slice(0, MOST_SHOWN))}
        {warnings.length > MOST_SHOWN && (
          <details>
            <summary>{warnings.length - MOST_SHOWN} more</summary>
            <div class="stack tight">{list(warnings.slice(MOST_SHOWN))}</div>
          </details>
        )}
      </div>
    </Notice>
  );
}
