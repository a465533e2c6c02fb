import type { ComponentChildren, VNode } from "preact";
import { percent } from "../../../evaluate/report/format.js";
import type { RowShares } from "../../../evaluate/report/histogram-plot.js";
import "./charts.css";

interface LevelProps {
  label: string;
  /** The label names no value, but a group such as the empty cells. */
  isGroup?: boolean;
  shares: RowShares;
  /** The share that fills the bar. */
  most: number;
  isPicked?: boolean;
  /** With it, the row is a checkbox. */
  onPick?: (isPicked: boolean) => void;
  /** Stands in place of the generated rows' share. */
  children?: ComponentChildren;
}

/** One value's share of the real rows, filled, and of the generated ones, outlined. */
export function LevelRow({ label, isGroup, shares, most, isPicked = false, onPick, children }: LevelProps): VNode {
  const width = (share: number): string => `${(100 * share) / (most || 1)}%`;
  const Row = onPick ? "label" : "div";
  return (
    <Row class="level">
      <span class="name" title={label}>
        {onPick && <input type="checkbox" aria-label={label} checked={isPicked} onChange={() => onPick(!isPicked)} />}
        <bdi class={isGroup ? "group" : undefined}>{label}</bdi>
      </span>
      <span class="bars">
        <span class="real" style={{ width: width(shares.real) }} />
        {shares.synthetic > 0 && <span class="synthetic" style={{ width: width(shares.synthetic) }} />}
      </span>
      <span class="faint">{percent(shares.real)}</span>
      {children ?? <span class="generated">{percent(shares.synthetic)}</span>}
    </Row>
  );
}
