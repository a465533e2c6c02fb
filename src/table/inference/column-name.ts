import { quote } from "../../base/text.js";

/** A column's name as lower-case words: `customerID`, `Customer ID` and `customer_id2` all give "customer id". */
export function wordsOf(name: string): string {
  const spaced = name
    .slice(0, 200)
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2")
    .replaceAll("#", " number ");
  return (spaced.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ");
}

/** A regular expression for any of some space-separated words, as a whole word. `_` is an optional space. */
export function anyWord(words: string): RegExp {
  const choices = words.trim().split(/\s+/).join("|").replaceAll("_", " ?");
  return new RegExp(`(?<!\\p{L})(?:${choices})(?!\\p{L})`, "iu");
}

const BIRTH =
  /birth|\b(?:born|dob|d o b|b ?day|bdate|geb)\b|geb(?:urt|oren|oorte)|naissance|nacimiento|nascita|nascimento|narozen|urodz|生年月日|出生|生日/;

/** Whether a column's name refers to birth, in any of several languages. */
export function namesBirth(columnName: string): boolean {
  return BIRTH.test(wordsOf(columnName));
}

const SECRET_ENDING =
  "(?: (?:value|hash|hashed|digest|encrypted|enc|plain|plaintext|clear|text|raw|string|base|b|hex|sha|md|old|new|confirmation|hint|salt))*$";
const secretName = (words: string): RegExp => new RegExp(anyWord(words).source + SECRET_ENDING, "iu");
const SURE_SECRET =
  secretName(`(?:user|db|admin|login)?pass_(?:word|wd|phrase|code|wort)s? pwd pw kennwort contrasena senha mot_de_passe
  palavra_passe clave_(?:de_)?(?:acceso|secreta) \\p{Lo}*(?:密码|密碼|口令|验证码)
  \\p{L}{2,20}_secret pin pin_number cvv cvc csc [th]?otp mnemonic seed_phrase (?:security|secret|challenge)_answer
  (?:recovery|backup|verification|confirmation|reset|activation|invite|invitation|auth|security|access|otp|mfa|fa|sms|login|unlock|door)_codes?`);
const LIKELY_SECRET =
  secretName(`pass secrets? \\p{Lo}*(?:密钥|令牌) \\p{L}{0,12}token (?:api|access|secret|private|signing|encryption|auth|session|licen[cs]e|master|ssh|app|stripe)_key
  (?:[th]?otp|mfa|fa|reset|recovery|unlock|activation|confirmation|verification|invite|shared|client)_key
  key_(?:secret|base) credentials? authorization bearer jwt cookies? nonce salt digest hmac signature seed
  (?:webhook|reset|signed|presigned|magic|invite|database|db)_(?:url|uri|link) webhook dsn conn(?:ection)?_str(?:ing)? encrypted_\\p{L}+`);
const FLAG_NAME = /^(?:has|is|was|use|uses|needs?|requires?|must|show|allow|forgot|remember|change|num|n|no) /;

/** Whether a name is surely that of a secret, as `password` is, or likely, as `token` is, which may also be a word's. */
export function namesSecret(columnName: string): "surely" | "likely" | undefined {
  const words = wordsOf(columnName);
  if (FLAG_NAME.test(words)) return undefined;
  return SURE_SECRET.test(words) ? "surely" : LIKELY_SECRET.test(words) ? "likely" : undefined;
}

/** A cell as it stands in a message. One of a column that is named as a secret is not shown. */
export function quoteCell(columnName: string, cell: unknown): string {
  return quote(namesSecret(columnName) ? "***" : cell);
}
