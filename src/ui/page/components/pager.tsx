import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { withCommas } from "../format.js";
import { Button } from "./button.js";

interface PagerProps {
  /** What is counted, in the plural. */
  noun: string;
  start: number;
  size: number;
  total: number;
  onChange: (start: number) => void;
}

/** Nothing, if one page holds all. */
export function Pager({ noun, start, size, total, onChange }: PagerProps): VNode | null {
  if (total <= size) return null;
  const end = Math.min(start + size, total);
  // Both buttons wrap around, since a button that is disabled would lose the keyboard's focus.
  const previous = start > 0 ? start - size : Math.floor((total - 1) / size) * size;
  return (
    <div class="row pager">
      <span class="aside" aria-live="polite">
        {withCommas(start + 1)}–{withCommas(end)} of {withCommas(total)} {noun}
      </span>
      <Button look="quiet" icon="previous" aria-label={`Previous ${noun}`} onClick={() => onChange(previous)} />
      <Button look="quiet" icon="next" aria-label={`Next ${noun}`} onClick={() => onChange(end < total ? end : 0)} />
    </div>
  );
}

/** One page of a long list, the position of its first item, and the control that turns the pages. */
export function usePage<Item>(items: readonly Item[], size: number, noun: string): [Item[], VNode, number] {
  const [wanted, setStart] = useState(0);
  const start = wanted < items.length ? wanted : 0;
  const pager = <Pager noun={noun} start={start} size={size} total={items.length} onChange={setStart} />;
  return [items.slice(start, start + size), pager, start];
}
