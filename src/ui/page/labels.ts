/** Options by the labels of their fields. The library's messages name them by their flags. */

import type { OptionField } from "../protocol.js";
import { upperFirst } from "./format.js";

export const labelOf = (flag: string): string => upperFirst(flag.slice(2).replaceAll("-", " "));

/** The options that are set by controls with other labels. */
const CONTROLS: Readonly<Record<string, string>> = {
  "--epsilon": "the guarantee's ε",
  "--hide-rare": "“Hide rare values”",
  "--entity": "“Rows belong together by”",
  "--order": "“In the order of”",
  "--schema": "a change under Understand",
  "--model": "the trained model",
  "--where": "the condition",
  "--compare": "“Test whether it helps”",
  "--holdout": "“Real rows that the model has not seen”",
};

/** What stands in quotes is the user's text or a command, and stays as it is, like the flags that have no field. */
export function withLabels(message: string, fields: readonly Pick<OptionField, "flag">[]): string {
  return message.replace(/"(?:[^"\\]|\\.)*"|(?<![\w-])--[a-z][a-z-]*/g, (found, at: number) => {
    const flag = found.replace(/^--no-/, "--");
    if (!fields.some((field) => field.flag === flag)) return found;
    const label = CONTROLS[found] ?? `“${labelOf(flag)}${flag === found ? "" : ": no"}”`;
    return at === 0 ? upperFirst(label) : label;
  });
}
