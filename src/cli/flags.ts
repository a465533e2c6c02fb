/** Turns the definitions of a command's options into its flags. Their values are checked by the command. */
import { Option } from "commander";
import { type CommandName, flagOf, type OptionDefinition, optionsOf } from "../api/options/definitions.js";

/** Text that is not a number is passed on as it is, for the command to quote in its message. */
function numeric(text: string): number | string {
  return text.trim() === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

function describe({ help, flag, default: standard, otherwise }: OptionDefinition): string {
  const [repeats, fallback] = [flag === "repeatable" ? "; repeatable" : "", otherwise ?? standard];
  return help + repeats + (fallback === undefined ? "" : ` (default: ${fallback})`);
}

export function flagsOf(command: CommandName): Option[] {
  const flags: Option[] = [];
  for (const [name, definition] of optionsOf(command)) {
    const { flag, short, value, negated, required } = definition;
    if (flag === "none") continue;
    const spelling = [short && `${short},`, flagOf(name), value].filter(Boolean).join(" ");
    const option = new Option(spelling, describe(definition));
    if (flag === "number") option.argParser(numeric);
    if (flag === "repeatable") option.argParser((text, before: string[] = []) => [...before, text]);
    // A switch that is on by default has only its --no- form.
    if (definition.default !== true) flags.push(option.makeOptionMandatory(required?.includes(command) ?? false));
    if (negated) flags.push(new Option(flagOf(name).replace("--", "--no-"), negated));
  }
  if (command === "worker") return [...flags, new Option("--quiet", "show warnings only")];
  const json = new Option("--json", "print the summary as JSON on standard output");
  return [...flags, json, new Option("--quiet", "show no progress or summary")];
}
