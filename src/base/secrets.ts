/** Recognises secrets by their form, anywhere in a text. */

interface Span {
  readonly start: number;
  readonly text: string;
}

/** The public start of a password hash: its algorithm and cost. */
const HASH_SCHEMES = [
  String.raw`\$2[abxy]?\$\d\d\$`,
  String.raw`\$argon2(?:id|i|d)\$(?:v=\d{1,3}\$)?(?:[mtp]=\d{1,9}[,$]){3}`,
  String.raw`\$(?:[1567PHS]|g?y|apr1|md5|sha1|scrypt|pbkdf2[\w-]{0,10}|bcrypt[\w-]{0,10})\$(?:(?:[a-z]{1,6}=\d{1,9}[,$]){1,4}|\d{1,9}\$|j\w\w\$)?`,
  String.raw`(?:pbkdf2|scrypt|bcrypt|argon2|SCRAM-SHA-256)(?:[_:]sha\d{1,3})?[$:](?:\d{1,9}[$:]){0,3}`,
  "(?:md5|sha-?(?:1|256|512))[$:]",
  String.raw`\{(?:S?SHA\d{0,3}|S?MD5|CRYPT|bcrypt)\}`,
];
/** The prefixes by which well-known services mark their keys. */
const KEY_PREFIXES = [
  "(?:sk|pk|rk)_(?:live|test)_",
  "whsec_|gh[pousr]_|github_pat_|glpat-|shpat_|xox[abeprs]-|sk-(?:proj-|ant-)?",
  String.raw`A[KS]IA|AIza|ya29\.|SG\.|eyJ|Bearer (?:eyJ)?|Basic |ssh-(?:rsa|ed25519) `,
];
const SCHEME = `(?:${[...HASH_SCHEMES, ...KEY_PREFIXES].join("|")})`;
const LEADING_SCHEME = new RegExp(`^${SCHEME}`);

const SECRET_KEY =
  "pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|account|private|license)[_-]?key|sig(?:nature)?";
const NO_VALUE = /[=:]\W*(?:true|false|null|none|undefined|required|\d{1,3}|[*x•]+)$/i;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;

/** Shorter random text is taken for a code, unless a whole column is of it. */
export const SECRET_LENGTH = 20;

const piecesOf = (text: string): string[] => text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];

function isWordOrNumber(piece: string): boolean {
  if (/^\d/.test(piece)) return piece.length >= 4;
  const vowels = piece.replace(/[^aeiouy]/gi, "").length;
  // These pairs spell one sound.
  const sounds = piece.replace(/sch|[cgpst]h|ck|ng|pf|[crst]z/gi, "c");
  return piece.length >= 3 && 4 * vowels >= sounds.length && !/[^aeiouy]{6}/i.test(sounds);
}

/** Whether letters and digits follow each other as by chance, and not as in words, numbers and `camelCase` names. */
function isJumbled(text: string, leastDistinct = 10): boolean {
  if (new Set(text).size < leastDistinct || !/[a-z]/i.test(text) || /^[A-Z][a-z]+$/.test(text)) return false;
  const pieces = piecesOf(text);
  const readable = pieces.filter(isWordOrNumber).join("").length;
  const switches = (text.match(/\d(?=[a-z])|[a-z](?=\d)/gi) ?? []).length;
  const rareLetters = text.replace(/[^jqxzv]/gi, "").length;
  const isBase32 = switches >= 3 && /^[A-Z2-7]{16,}$/.test(text);
  return (
    isBase32 || Math.max(2 * (text.length - readable), 3 * pieces.length, 5 * switches, 6 * rareLetters) > text.length
  );
}

/** Whether a run of the characters of hexadecimal, Base32 or Base64 has a random part of at least `length`. */
function isRandom(run: string, length: number): boolean {
  if (UUID.test(run)) return true;
  const parts = run.split(/[-_+/=]+/).filter(Boolean);
  const isHex = (part: string): boolean => /^[\da-f]+$/i.test(part) && /\d[a-f]|[a-f]\d.*[a-f]/i.test(part);
  if (parts.some((part) => part.length >= length && (isHex(part.slice(0, 200)) || isJumbled(part)))) return true;
  // Base64 has its signs anywhere, and a licence key is in groups of one length.
  const joined = parts.join("");
  const isGrouped = parts.length >= 4 && parts.every((part) => part.length >= 4 && part.length === parts[0].length);
  const isBase64 = joined.length >= 5 * parts.length && (joined.match(/[a-z][A-Z]/g) ?? []).length >= 3;
  return run.length >= length && (isGrouped || isBase64) && isJumbled(joined);
}

/** The forms that say by themselves that they are secrets. */
const MARKED: readonly (readonly [RegExp, fits?: (text: string) => boolean])[] = [
  [/\bA[KS]IA[A-Z\d]{16}\b/g],
  [/-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*/g],
  [/(?<=:\/\/)[^\s:/@]{0,100}:[^\s/@]{1,200}@/g, (text) => !text.endsWith(":***@")],
  [
    new RegExp(String.raw`(?<![\w$])${SCHEME}[\w./+=$:-]{12,}`, "g"),
    (text) => {
      const body = text.replace(LEADING_SCHEME, "");
      return /^\$|^Bearer .*\d/.test(text) || isJumbled(body.replace(/[\W_]/g, "")) || isRandom(body, 12);
    },
  ],
  [new RegExp(String.raw`(?<![a-z])(?:${SECRET_KEY})=[^\s;&"',]{4,}`, "gi"), (text) => !NO_VALUE.test(text)],
  [
    new RegExp(String.raw`(?<![a-z])(?:${SECRET_KEY})["']?(?:: ?| is )["']?[^\s;&"',{}[\]]{6,}`, "gi"),
    (text) => /[\d!#$%@]|^p\w+["']: ?["']/i.test(text) && !/[: "']\d+\.\d+$|\d{4}-\d\d-\d\d/.test(text),
  ],
];
const RUN = /[\w+/=-]{12,}/g;
/** No secret is shorter. */
const SHORTEST = 8;

function* markedSecrets(text: string): Generator<Span> {
  if (text.length < SHORTEST) return;
  for (const [pattern, fits] of MARKED)
    for (const match of text.matchAll(pattern))
      if (!fits || fits(match[0])) yield { start: match.index, text: match[0] };
}

/** Hashes, keys, tokens, passwords in URLs and settings, and random text of at least `length` characters. They may overlap. */
export function* findSecrets(text: string, length = SECRET_LENGTH): Generator<Span> {
  yield* markedSecrets(text);
  if (text.length < length) return;
  for (const match of text.matchAll(RUN)) if (isRandom(match[0], length)) yield { start: match.index, text: match[0] };
}

export function holdsSecret(text: string, length = SECRET_LENGTH): boolean {
  return !findSecrets(text, length).next().done;
}

/** A value of one person that is no word is taken for a token from this length on. */
const SHORT_TOKEN = 10;

/**
 * Whether a text holds what may be a token that is too short for `holdsSecret`. Many codes of things pass too, so this
 * is for values that few people have.
 */
export function mayHoldToken(text: string): boolean {
  return (text.match(/[\w+/=-]{10,}/g) ?? []).some((run) => {
    const joined = run.replace(/[\W_]/g, "");
    if (joined.length < SHORT_TOKEN) return false;
    const switches = (run.match(/\d(?=[a-z])|[a-z](?=\d)/gi) ?? []).length;
    const isHex = /^[\da-f]+$/i.test(run) && switches >= 2;
    const pieces = piecesOf(run);
    const unreadable = pieces.filter((piece) => !isWordOrNumber(piece)).join("").length;
    // Letters of one case are told from a rare word only by their rare letters.
    const isMixed = switches >= 3 || (run.match(/[a-z][A-Z]/g) ?? []).length >= 2;
    const isNoWord = isMixed || (run === joined && run.replace(/[^jqxzvkw]/gi, "").length >= 3);
    return isHex || /\d{20}/.test(run) || (isNoWord && 3 * unreadable > joined.length && isJumbled(joined, 7));
  });
}

/** Whether a text holds a secret that cannot be an id: one with a known scheme, or one that is named as a secret. */
export function holdsMarkedSecret(text: string): boolean {
  return !markedSecrets(text).next().done;
}

/** The start of a hash or key that names its scheme, such as `$2a$12$`, or "". */
export function schemeOf(text: string): string {
  return LEADING_SCHEME.exec(text)?.[0] ?? "";
}

/** A text with `***` in place of each secret. */
export function withoutSecrets(text: string): string {
  let [shown, end] = ["", 0];
  for (const secret of [...findSecrets(text)].sort((a, b) => a.start - b.start)) {
    if (secret.start >= end) shown += `${text.slice(end, secret.start)}***`;
    end = Math.max(end, secret.start + secret.text.length);
  }
  return shown + text.slice(end);
}
