/** Labelled controls. Each shows its value and reports every change. */
import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

interface Control<Value> {
  label: string;
  hint?: ComponentChildren;
  value: Value;
  onChange: (value: Value) => void;
  disabled?: boolean;
}

interface FieldProps extends Pick<Control<unknown>, "label" | "hint"> {
  /** It takes the room that is left in a row. */
  grow?: boolean;
  /** Gets the attributes that tie a control to the label and the hint. */
  children: (ties: { id: string; "aria-describedby"?: string }) => ComponentChildren;
}

export function LabelledControl({ label, hint, grow, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class={grow ? "field grow" : "field"}>
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p class="aside" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends Control<string> {
  placeholder?: string;
  /** With this many lines it is a text area. */
  lines?: number;
  numeric?: boolean;
  invalid?: boolean;
  required?: boolean;
  grow?: boolean;
}

export function TextField({ label, hint, grow, onChange, lines, numeric, invalid, ...rest }: TextProps): VNode {
  const shared = {
    ...rest,
    "aria-invalid": invalid,
    autocomplete: "off",
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <LabelledControl label={label} hint={hint} grow={grow}>
      {(ties) =>
        lines ? (
          <textarea rows={lines} {...ties} {...shared} />
        ) : (
          <input type="text" inputMode={numeric ? "decimal" : undefined} {...ties} {...shared} />
        )
      }
    </LabelledControl>
  );
}

export interface Alternative<Value extends string = string> {
  value: Value;
  label: string;
  hint?: string;
}

interface ChoiceProps<Value extends string> extends Control<Value> {
  options: readonly (Value | Alternative<Value>)[];
  grow?: boolean;
}

const spelledOut = <Value extends string>(option: Value | Alternative<Value>): Alternative<Value> =>
  typeof option === "string" ? { value: option, label: option } : option;

export function SelectField<Value extends string>(props: ChoiceProps<Value>): VNode {
  const { label, hint, grow, options, onChange, ...rest } = props;
  return (
    <LabelledControl label={label} hint={hint} grow={grow}>
      {(ties) => (
        <select {...ties} {...rest} onChange={(event) => onChange(event.currentTarget.value as Value)}>
          {options.map(spelledOut).map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </LabelledControl>
  );
}

/** A few alternatives side by side, each with a line of explanation. */
export function ChoiceCards<Value extends string>(props: ChoiceProps<Value>): VNode {
  const name = useId();
  return (
    <fieldset disabled={props.disabled}>
      <legend>{props.label}</legend>
      <div class="choices">
        {props.options.map(spelledOut).map(({ value, label, hint }) => (
          <label class="check" key={value}>
            <input type="radio" name={name} checked={value === props.value} onChange={() => props.onChange(value)} />
            <span>
              <b>{label}</b> {hint && <span class="aside">{hint}</span>}
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function CheckField({ label, hint, value, onChange, disabled }: Control<boolean>): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span class="field">
        {label} {hint && <span class="aside">{hint}</span>}
      </span>
    </label>
  );
}
