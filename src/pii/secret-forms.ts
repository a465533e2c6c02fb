/** Reduces secrets to forms (see `forms.ts`) that keep their length, their alphabet and their scheme's public part. */

import { countBy } from "../base/arrays.js";
import { schemeOf } from "../base/secrets.js";
import { anyWord } from "../table/inference/column-name.js";
import { digitsForm } from "./forms.js";

/** A longer secret is cut to this length. */
const LONGEST_SECRET = 4000;
const LONGEST_SYMBOL = 999;
/** A prefix that no known scheme has is public if so many different secrets start with it. */
const SHARED_BY = 3;
const PREFIX = /^(?:[a-z]{2,10}[_-]){1,3}(?=[\w+/=.-]{16})/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const PEM = /^(-----BEGIN [A-Z ]{1,40}-----)([\s\S]*?)(-----END [A-Z ]{1,40}-----\s*)?$/;
const URL = /^((?:jdbc:)?[a-z][a-z\d+]{1,19}:\/\/)(?:(\S{0,300})@)?([\p{L}\d._-]{1,200})(:\d{1,5})?([/?#;]\S*)?$/iu;
/** Words of URLs and connection strings that belong to a protocol, and to nobody. */
const PROTOCOL_WORD =
  anyWord(`api v\\d hooks? webhooks? services reset confirm verify download files? x amz goog algorithm
  credential date expires signature sig security token access key secret auth code id server host port database user uid
  password pwd data source initial catalog account name sslmode require true false`);

/** The symbol of the smallest usual alphabet that has all letters and digits of a text. */
function symbolFor(text: string): string {
  const alphabets = {
    d: /^\d*$/,
    x: /^[\da-f]*$/,
    X: /^[\dA-F]*$/,
    Z: /^[A-Z2-7]*$/,
    L: /^[\dA-Z]*$/,
    l: /^[\da-z]*$/,
  };
  const plain = text.replace(/[^a-z\d]/gi, "");
  return (plain && Object.entries(alphabets).find(([, pattern]) => pattern.test(plain))?.[0]) || "m";
}

function randomForm(symbol: string, length: number): string {
  const rest = length > LONGEST_SYMBOL ? randomForm(symbol, length - LONGEST_SYMBOL) : "";
  return `{${symbol}${Math.min(length, LONGEST_SYMBOL)}}${rest}`;
}

/** Masks each run of letters and digits on its own. */
function partsForm(text: string, keeps?: RegExp): string {
  return text.replace(/[\p{L}\p{M}\p{N}]+|[^ -z]/gu, (run) =>
    keeps?.exec(run)?.[0] === run ? run : randomForm(symbolFor(run), run.length),
  );
}

const layoutOf = (text: string): string => text.replace(/[a-z\d]/gi, "a");

/** Signs are random in a password or in Base64. They stay where they part the fields of a hash or token, or pad it. */
function bodyForm(body: string, scheme: string, isLayoutShared: boolean): string {
  if (UUID.test(body)) return /[A-F]/.test(body) ? "{X8}-{X4}-4{X3}-8{X3}-{X12}" : "{x8}-{x4}-4{x3}-8{x3}-{x12}";
  if (/^\d+(?:\.0+)?$/.test(body) && body.length < LONGEST_SYMBOL) return body.replace(/^\d+/, digitsForm);
  const symbol = symbolFor(body);
  const field = isLayoutShared
    ? /[a-z\d]+/gi
    : /(?:eyJ|\.)$/.test(scheme)
      ? /[^.]+/g
      : scheme
        ? /[^$:=\s]+/g
        : /^.*[^=]/gs;
  return body.replace(field, (run) => randomForm(/^\d{8,}$/.test(run) ? "d" : symbol, run.length));
}

/** The form of each of some distinct secrets. */
export function secretForms(secrets: readonly string[]): string[] {
  const values = secrets.map((value) => value.trim().slice(0, LONGEST_SECRET));
  const prefixes = countBy(values, (value) => [PREFIX.exec(value)?.[0] ?? "", 1]);
  const layouts = countBy(values, (value) => [layoutOf(value), 1]);
  return values.map((value) => {
    const [, begin, key, end = ""] = PEM.exec(value) ?? [];
    if (begin) return begin + key.replace(/[^\s=]+/g, (line) => randomForm("m", line.length)) + end;
    const [, protocol, login, , port = "", path = ""] = URL.exec(value) ?? [];
    if (protocol) {
      const user = login === undefined ? "" : `${login.includes(":") ? "{a6}:" : ""}{m16}@`;
      return `${protocol}${user}{a8}.{domain}${port}${partsForm(path.replace(/%[\da-f]{2}/gi, "x"), PROTOCOL_WORD)}`;
    }
    if (/^[\w ]{2,30}=[^;]+;.*=/.test(value)) {
      const setting = (part: string): string =>
        part.replace(/^([^=]*)(?:=(.*))?$/s, (_, name: string, text?: string) =>
          text ? `${partsForm(name, PROTOCOL_WORD)}=${randomForm("m", text.length)}` : partsForm(part),
        );
      return value.split(";").map(setting).join(";");
    }
    const prefix = PREFIX.exec(value)?.[0] ?? "";
    const scheme = schemeOf(value) || ((prefixes.get(prefix) as number) >= SHARED_BY ? prefix : "");
    const sharing = layouts.get(layoutOf(value)) as number;
    const isLayoutShared = sharing >= Math.max(2, values.length / 2) && /^[\w .:,$=+/-]+$/.test(value);
    return scheme + bodyForm(value.slice(scheme.length), scheme, isLayoutShared);
  });
}
