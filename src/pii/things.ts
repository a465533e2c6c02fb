/** Recognises and describes text that names things: companies, products, URLs and files. */

import { countBy } from "../base/arrays.js";
import type { Fake } from "../table/column-schema.js";
import { anyWord, wordsOf } from "../table/inference/column-name.js";
import { describeTexts, sanitised } from "./describe-text.js";
import { inCaseOf, lettersForm, maskRuns } from "./forms.js";
import { type ColumnEvidence, orEnding, shareMatching } from "./personal.js";
import { isNameAnywhere } from "./vocabulary.js";

/** A column's name for a kind of thing, with or without a word for "name". */
function namedFor(words: string, endings: string): RegExp {
  const { source } = anyWord(`(?:${words.trim().split(/\s+/).join("|")})(?:s|n|en)?(?:_(?:name|title|bezeichnung))?`);
  return orEnding(new RegExp(`${source}$`, "u"), `(?:${endings.replaceAll(" ", "|")})(?:名称?|名稱)?`);
}

const COMPANY_NAME = namedFor(
  `compan(?:y|ies) employer organi[sz]ation org business firm vendor supplier manufacturer merchant firm[ae] unternehmen
  arbeitgeber lieferant hersteller societe entreprise raison_sociale employeur fournisseur empresa compania razon_social
  proveedor razao_social fornecedor azienda bedrijf`,
  "公司 企业 单位 供应商 会社",
);
const PRODUCT_NAME = namedFor(
  "product item produkt artikel produit producto articulo produto prodotto",
  "产品 商品 產品",
);
const FILE_NAME = namedFor(
  "file attachment upload document path datei anhang fichier archivo adjunto arquivo anexo",
  "文件 附件",
);
const ANY_EXTENSION = /\.[a-z\d]{2,5}$/i;
const LEGAL_FORM =
  /[ ,](?:inc|llc|ltda?|plc|corp|gmbh|ag|kg|sarl|sas|s\.? ?[al]|s\.?r\.?l|s\.?p\.?a|b\.?v|lda|and sons|& co)\.?$|公司$|株式会社/i;
const TRADE =
  /\s(?:labs?|foods|supply|supplies|group|holdings?|partners|industries|solutions|systems|technologies|software|consulting|logistics|media|studios?|services|trading|ventures|enterprises|company)$/i;
const URL_START = /^(?:https?:\/\/|www\.)\S+$/i;
const EXTENSION = new RegExp(
  `\\.(?:${`tar\\.gz pdf docx? xlsx? pptx? od[tsp] rtf txt csv tsv json xml ya?ml html? md log sql zip gz tar rar 7z jpe?g png gif svg
  webp heic tiff? bmp psd ico mp[34] wav flac ogg m4a mov avi mkv webm eml msg epub exe dmg apk iso bak parquet js ts css py`
    .split(/\s+/)
    .join("|")})$`,
  "i",
);

/** The kind of thing that a column of text names, if it is one of those that have fakes of their own. */
export function recogniseThing({ words, values }: ColumnEvidence, tableName = ""): Fake | undefined {
  if (shareMatching(values, URL_START) >= 0.8) return "url";
  const extension = FILE_NAME.test(words) ? ANY_EXTENSION : EXTENSION;
  if (shareMatching(values, (value) => extension.test(value) && !value.includes("://")) >= 0.8) return "file";
  const isShort = (value: string): boolean =>
    /\p{L}{3}|\p{Lo}{2}/u.test(value) && value.split(/\s+/).length <= 10 && !/^[[{]/.test(value);
  // A single word with digits is a code.
  if (shareMatching(values, isShort) < 0.8 || shareMatching(values, /^[!-~]*\d[!-~]*$/) >= 0.5) return undefined;
  const isBare = /^(?:name|title|nom|nombre|nome|bezeichnung|名称)$/.test(words);
  const subject = isBare ? wordsOf(tableName) : words;
  if (
    COMPANY_NAME.test(subject) ||
    shareMatching(values, (value) => LEGAL_FORM.test(value) || TRADE.test(value)) >= 0.4
  )
    return "company";
  return PRODUCT_NAME.test(subject) ? "product" : undefined;
}

/** A word stays in the forms of files if this share of the values has it, and this many. */
const SHARED_WORD = { share: 0.2, values: 5 };

/** Returns a test of whether a word is a part of the pattern of some different values. No name is. */
function sharedWordTest(values: readonly string[]): (word: string) => boolean {
  const uses = countBy(
    values.flatMap((value) => [...new Set(value.match(/[\p{L}\p{M}]+/gu))]),
    (word) => [word, 1],
  );
  const least = Math.max(SHARED_WORD.values, SHARED_WORD.share * values.length);
  return (word) => (uses.get(word) ?? 0) >= least && !isNameAnywhere(word, "first") && !isNameAnywhere(word, "last");
}

const LONGEST_FILE = 200;
const YEARS = "{2015-2025}";

/** Keeps the extension and the words that many share. Dates stay dates. */
function fileForms(values: readonly string[]): string[] {
  const isShared = sharedWordTest(values);
  const letters = (word: string): string => {
    if (isShared(word)) return word;
    return /^\p{LC}{1,2}$/u.test(word) ? lettersForm(word) : `{${inCaseOf(word, "noun")}}`;
  };
  return values.map((value) => {
    const [ending = ""] = EXTENSION.exec(value) ?? ANY_EXTENSION.exec(value) ?? [];
    // An unknown ending may be a name.
    const isKnown = EXTENSION.test(ending) || isShared(ending.slice(1));
    const stem = value.slice(0, Math.min(value.length - ending.length, LONGEST_FILE));
    const pieces = stem.split(
      /((?<!\d)20\d\d(?:[-_.]?[01]\d(?:[-_.]?[0-3]\d)?)?(?!\d)|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{16,})/i,
    );
    const forms = pieces.map((piece, i) => {
      if (i % 2 === 0) return maskRuns(piece, letters);
      if (piece.length > 10) return piece.replace(/[^-]+/g, (run) => `{x${run.length}}`);
      const parts = ["{01-12}", "{01-28}"];
      return YEARS + piece.slice(4).replace(/\d\d/g, () => parts.shift() as string);
    });
    const isFixed = !forms.join("").includes("{");
    return sanitised(forms.join("") + (isFixed ? "_{n3}" : "") + (isKnown ? ending : ".pdf"), value);
  });
}

/** The form of each of some different values. Those of companies and products say only their case: the locale gives the rest. */
export function describeThings(values: readonly string[], fake: Fake, weight: number): string[] {
  if (fake === "file") return fileForms(values);
  if (fake !== "url") return values.map((value) => (/\p{Ll}|\p{Lo}/u.test(value) ? "{Last}" : "{LAST}"));
  const urls = values.map((value) =>
    /^[a-z]{2,10}:\/\/\S+$/i.test(value) ? value : `https://${URL_START.test(value) ? value : "a.b"}`,
  );
  return describeTexts(urls, undefined, weight).map((form, i) =>
    /^www\./i.test(values[i]) ? form.replace(/^https:\/\/(?:www\.)?/, "www.") : form,
  );
}
