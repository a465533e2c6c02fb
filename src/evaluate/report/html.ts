/** HTML templates that escape every interpolated string. */
import { printable } from "../../base/text.js";

/** Markup that needs no escaping. */
export class Html {
  constructor(readonly source: string) {}
}

/** What a template takes. `false` and `undefined` leave nothing, for parts that are optional. */
export type Content = Html | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Html) return content.source;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(sourceOf).join("");
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(markup: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(markup.map((piece, i) => piece.replace(/\n\s*/g, "\n") + sourceOf(contents[i])).join(""));
}
