/** What the names of tables and columns say about keys. */
import { anyWord, wordsOf } from "../../table/inference/column-name.js";

const KEY_WORDS = "uuid|guid|id|key|pk|fk|sk|code|cd|ref|sku|slug";
/** These name a key, and as often a position or a count. */
const NUMBER_WORDS = "number|num|nbr|nr|no";
const KEY_WORD = new RegExp(`^(?:${KEY_WORDS}|${NUMBER_WORDS})$`);
const NUMBER_WORD = new RegExp(`^(?:${NUMBER_WORDS})$`);
const JOINED_KEY_WORD = /^(.+?)(uuid|id|key|code|number|num|nr|no)$/;
/** Words that end like a key by accident. */
const NO_KEY =
  /(?:paid|valid|grid|brid|void|[^c]oid|acid|liquid|fluid|solid|rapid|humid|^bid|^kid|^aid|turkey|hockey)$/;
const TABLE_FILLER = /^(?:tbl|tb|t|table|dim|fact|fct|stg|raw|dbo|public|data|dataset|list|master|lookup|lkp)$/;
const IRREGULAR: ReadonlyMap<string, string> = new Map([
  ["people", "person"],
  ["children", "child"],
  ["men", "man"],
  ["women", "woman"],
]);

/** One form for a word's singular and plural. It need not be a word: "movie" and "movies" both give "movy". */
function stemOf(word: string): string {
  const singular = IRREGULAR.get(word) ?? (word.length > 2 ? word.replace(/(?<![su])s$/, "") : word);
  return singular.replace(/ie$/, "y").replace(/(?<=[sxz]|[cs]h)e$/, "");
}

/** A name, taken apart: `ship_to_address_ids` has the subject ship, to, address. */
export interface Name {
  /** The stems of its words, without a word such as "id". */
  readonly subject: readonly string[];
  /** The word that marks it as a key. */
  readonly marker?: string;
  readonly isPlural: boolean;
}

/** Each list without the words that all of them begin with, such as the "c" of `c_name` and `c_phone`. */
function withoutSharedStart(lists: readonly string[][]): readonly string[][] {
  const isShared = lists.length > 1 && lists.every((words) => words.length > 1 && words[0] === lists[0][0]);
  return isShared ? withoutSharedStart(lists.map((words) => words.slice(1))) : lists;
}

function columnName(words: readonly string[]): Name {
  const last = words.at(-1) ?? "";
  const name = (subject: readonly string[], marker?: string): Name => ({
    subject: subject.map(stemOf),
    marker,
    isPlural: /[^su]s$/.test(subject.at(-1) ?? ""),
  });
  const leading = words.slice(0, -1).filter((word) => !/^[fp]k$/.test(word));
  if (KEY_WORD.test(last)) return name(leading, last);
  if (KEY_WORD.test(words[0] ?? "") && !NUMBER_WORD.test(words[0])) return name(words.slice(1), words[0]);
  const [, start, marker] = (!NO_KEY.test(last) && JOINED_KEY_WORD.exec(last)) || [];
  return marker ? name([...words.slice(0, -1), start], marker) : name(words);
}

export function columnNames(names: readonly string[]): Name[] {
  const lists = names.map((name) => wordsOf(name.slice(name.indexOf(".") + 1)).split(" "));
  // A whole word that all share may be what the key is about, as in `order_id` and `order_date`.
  const isPrefix = lists[0]?.[0].length <= 2 && !KEY_WORD.test(lists[0][0]);
  return (isPrefix ? withoutSharedStart(lists) : lists).map(columnName);
}

/** The stems of the words that tell each table from the others. */
export function tableNames(names: readonly string[]): string[][] {
  const lists = names.map((name) => {
    const words = wordsOf(name).split(" ");
    const distinctive = words.filter((word) => !TABLE_FILLER.test(word));
    return distinctive.length > 0 ? distinctive : words;
  });
  return withoutSharedStart(lists).map((words) => words.map(stemOf));
}

export const countsOrNumbers = ({ marker }: Name): boolean => marker !== undefined && NUMBER_WORD.test(marker);

/** Whether a name ends in a word that only keys have. A "code" or a "number" may be a measurement. */
export const isNamedId = ({ marker = "" }: Name): boolean => /id$|^key$|^[pfs]k$/.test(marker);

const QUANTIFIER = /^(?:n|nb|num|number|no|count|total|sum|avg|mean|min|max|per|sort|display)$/;

/** Whether a name counts or ranks the things that it names, as `orders`, `num_order` and `sort_order` do. */
export function isCount({ subject, marker, isPlural }: Name): boolean {
  return marker === undefined && (isPlural || subject.slice(0, -1).some((word) => QUANTIFIER.test(word)));
}

export const areSame = (a: readonly string[], b: readonly string[]): boolean =>
  a.length > 0 && stemOf(a.join("")) === stemOf(b.join(""));

export const endsWith = (words: readonly string[], end: readonly string[]): boolean =>
  words.some((_, start) => start > 0 && areSame(words.slice(start), end));

export const startsWith = (words: readonly string[], start: readonly string[]): boolean =>
  words.some((_, end) => end > 0 && areSame(words.slice(0, end), start));

/** Whether `short` is the start of `words` ("cust"), or their first letters and some later ones ("dept"). */
export function abbreviates(short: string, words: readonly string[]): boolean {
  const long = words.join("");
  if (short.length < 3 || short.length >= long.length || short[0] !== long[0]) return false;
  if (long.startsWith(short)) return !startsWith(words, [short]);
  let found = 0;
  for (const letter of long) if (letter === short[found]) found++;
  return found === short.length && words.length === 1 && !/[aeiou]/.test(short.slice(2));
}

const STAFF_ROLE = anyWord(
  "manager mgr supervisor boss lead head mentor reports?_to rep representative salesperson salesman agent clerk cashier",
);
const USER_ROLE = anyWord(
  "by owner author creator editor assignee assigned_to reviewer approver reporter sender recipient receiver buyer " +
    "seller follower followee followed friend host guest",
);
const HIERARCHY = anyWord("parent reply_to previous prev predecessor successor");
const END_POINT = anyWord("origin destination dest source src target from to via");
const STAFF = /^(?:employee|emp|staff|worker|personnel|agent|salesperson)$/;
const USERS = /^(?:user|person|member|account|profile|customer|client|contact)$/;

/** Whether a column is named for the part that another row plays, as `manager` and `created_by` are. */
export function isRole({ subject }: Name): boolean {
  const ends = [subject.slice(-1).join(" "), subject.slice(-2).join(" ")];
  return [STAFF_ROLE, USER_ROLE, HIERARCHY, END_POINT].some((role) => ends.some((end) => role.exec(end)?.[0] === end));
}

const ROLE_OR_MEASURE = /(?:^| )(?:lead|head|rep|previou?s?|prev|guest|friend|follower|followed|by)$/;
const DONE_BY = /(?:creat|updat|modifi|chang|edit|delet|approv|review|enter|own|assign|add|post|submitt|clos)ed by$/;

/** Whether a role's name is also that of a measurement, as `lead`, `previous` and `delayed_by` are. */
export function mayMeasure({ subject }: Name): boolean {
  return ROLE_OR_MEASURE.test(subject.join(" ")) && !DONE_BY.test(subject.join(" "));
}

/** Whether a name is that of someone who acts or is acted on, as a `winner` or a `payee` is. */
export const isAgent = ({ subject }: Name): boolean => /..(?:er|or|ee|ant)$/.test(subject.at(-1) ?? "");

/** How well the rows of a table suit the part that a column is named for: 0 if not at all, up to 3. */
export function suitsRole(name: Name, table: readonly string[], isOwnTable: boolean): number {
  if (!name.marker && !isRole(name)) return 0;
  const words = name.subject.join(" ").replace("report to", "reports to");
  const kind = table.at(-1) ?? "";
  const [isStaff, isUsers] = [STAFF.test(kind), USERS.test(kind)];
  if (HIERARCHY.test(words)) return isOwnTable ? 3 : 0;
  if (STAFF_ROLE.test(words)) return isStaff ? 3 : kind === "user" ? 2 : isUsers ? 1 : 0;
  if (USER_ROLE.test(words)) return kind === "user" ? 3 : isUsers ? (isOwnTable ? 2 : 1.5) : isStaff ? 1.75 : 0;
  return 0;
}
