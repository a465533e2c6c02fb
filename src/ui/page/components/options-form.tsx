/** A form for any of the library's options, made from their definitions. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobCommand, OptionField, OptionValues, Problem } from "../../protocol.js";
import { asSentence } from "../format.js";
import { labelOf } from "../labels.js";
import { inPageTerms, setup, source, workspace } from "../store.js";
import { SelectField, TextField } from "./field.js";

/** Text that is no number stays text, so that the library refuses it in its own words. */
export function readNumber(text: string): number | string | undefined {
  if (text.trim() === "") return undefined;
  const value = Number(text.replace(/(?<=\d),(?=\d{3}\b)/g, ""));
  return Number.isFinite(value) ? value : text;
}

function readText(text: string, input: OptionField["input"]): unknown {
  if (text.trim() === "") return undefined;
  if (input === "texts") return text.split("\n").filter((line) => line.trim() !== "");
  return input === "number" ? readNumber(text) : text;
}

interface ControlProps {
  field: OptionField;
  value: unknown;
  invalid: boolean;
  onChange: (value: unknown) => void;
}

function OptionControl({ field, value, invalid, onChange }: ControlProps): VNode {
  const { input, flag, help, otherwise } = field;
  const [typed, setTyped] = useState("");
  const spell = (each: unknown): string => (typeof each === "boolean" ? (each ? "yes" : "no") : String(each ?? ""));
  const standard = otherwise ?? spell(field.default);
  const named = {
    label: labelOf(flag),
    hint: inPageTerms(asSentence(help) + (standard && ` Default: ${standard}.`)),
  };
  if (input === "reference") {
    const opened = (workspace.value?.sources ?? []).filter(({ revision, isModel }) => revision && !isModel);
    const options = [{ value: "", label: "None" }, ...opened.map(({ id, name }) => ({ value: id, label: name }))];
    const choose = (id: string): void => onChange(id ? { source: id } : undefined);
    const chosen = (value as { source?: string } | undefined)?.source ?? "";
    return (
      <SelectField
        {...named}
        hint={`${named.hint} Open them first.`}
        options={options}
        value={chosen}
        onChange={choose}
      />
    );
  }
  if (input === "boolean" || input === "choice") {
    const choices = field.choices ?? [true, false];
    const choose = (chosen: string): void => onChange(choices.find((each) => spell(each) === chosen));
    const options = [{ value: "", label: "Default" }, ...choices.map(spell)];
    return <SelectField {...named} options={options} value={spell(value)} onChange={choose} />;
  }
  // "1." is on the way to "1.5", so the text stays as typed while it means the value.
  const isTyped = JSON.stringify(readText(typed, input)) === JSON.stringify(value);
  const text = isTyped ? typed : [value ?? []].flat().join(input === "texts" ? "\n" : ",");
  const change = (next: string): void => {
    setTyped(next);
    onChange(readText(next, input));
  };
  const shape =
    input === "texts"
      ? { lines: 2, placeholder: `${field.placeholder?.slice(1, -1)}, one on each line` }
      : { numeric: input === "number" };
  return <TextField {...named} {...shape} value={text} invalid={invalid} onChange={change} />;
}

interface OptionsProps {
  command: JobCommand | "inspect";
  /** The options that the screen has its own controls for. */
  omit?: readonly (keyof OptionValues)[];
  values: OptionValues;
  onChange: (values: OptionValues) => void;
  /** If it is about one of the options, the form opens and marks it. */
  problem?: Problem;
  title?: string;
  /** A button that applies them. */
  children?: ComponentChildren;
}

/** Folded away. Those of reading and understanding data belong to the source, so only `inspect` shows them. */
export function OptionsForm({ command, omit = [], values, onChange, problem, title, children }: OptionsProps): VNode {
  const { [command]: all = [], inspect = [] } = setup.value?.options ?? {};
  const hidden = new Set([...omit, ...(command === "inspect" ? [] : inspect.map(({ name }) => name))]);
  const kind = source.value?.kind;
  const fields = all.filter(
    ({ name, input, only }) =>
      !hidden.has(name) && name !== "model" && input !== "schema" && (!only || !kind || only === kind),
  );
  const changed = fields.filter(({ name }) => values[name] !== undefined).length;
  const [isOpen, setOpen] = useState(false);
  const isOpenNow = isOpen || fields.some(({ name }) => name === problem?.option);
  return (
    <details open={isOpenNow} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title ?? "More options"} {changed > 0 && <span class="badge info">{changed} set</span>}
      </summary>
      <div class="grid">
        {fields.map((field) => (
          <OptionControl
            key={field.name}
            field={field}
            value={values[field.name]}
            invalid={field.name === problem?.option}
            onChange={(value) => onChange({ ...values, [field.name]: value })}
          />
        ))}
      </div>
      {children && <div class="apply">{children}</div>}
    </details>
  );
}
