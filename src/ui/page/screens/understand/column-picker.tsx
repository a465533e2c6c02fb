import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../components/button.js";
import { LabelledControl } from "../../components/field.js";

interface PickerProps {
  label: string;
  names: readonly string[];
  value: readonly string[];
  onChange: (names: string[]) => void;
}

/** Picks one column or several, in order. */
export function ColumnPicker({ label, names, value, onChange }: PickerProps): VNode {
  const [isAdding, setAdding] = useState(false);
  const slots = value.length === 0 || isAdding ? [...value, ""] : value;
  const pick = (slot: number, name: string): void => {
    setAdding(false);
    onChange([...new Set(slots.with(slot, name))].filter((each) => each !== ""));
  };
  return (
    <LabelledControl label={label}>
      {(ties) => (
        <div class="row">
          {slots.map((chosen, slot) => (
            <select
              key={slot}
              {...(slot === 0 ? ties : { "aria-label": `${label}, column ${slot + 1}` })}
              value={chosen}
              onChange={(event) => pick(slot, event.currentTarget.value)}
            >
              <option value="">None</option>
              {names.map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          ))}
          {value.length > 0 && (
            <Button look="quiet" aria-label={`Add a column to ${label}`} onClick={() => setAdding(true)}>
              Add a column
            </Button>
          )}
        </div>
      )}
    </LabelledControl>
  );
}
