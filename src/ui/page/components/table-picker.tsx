import type { VNode } from "preact";

interface PickerProps {
  tables: readonly { name: string }[];
  value: string;
  onChange: (name: string) => void;
}

/** Nothing, if there is only one table. */
export function TablePicker({ tables, value, onChange }: PickerProps): VNode | null {
  if (tables.length < 2) return null;
  return (
    <label class="row">
      <b>Table</b>
      <select value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        {tables.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
