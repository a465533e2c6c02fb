/** Recognising personal data by a column's values and its name. */

import { isIP } from "node:net";
import { holdsMarkedSecret } from "../base/secrets.js";
import type { Fake } from "../table/column-schema.js";
import { anyWord, namesBirth, namesSecret, wordsOf } from "../table/inference/column-name.js";
import { isPlaceWord, namesPlace, namingOf } from "../table/inference/id-names.js";
import { IBAN, isIban, passesLuhn } from "./check-digits.js";
import { STREET, STREET_ENDING, TITLE, vocabulary } from "./vocabulary.js";

/** What recognition sees of a column. */
export interface ColumnEvidence {
  /** The words of the column's name. */
  readonly words: string;
  /** Some of its distinct values, trimmed. There is at least one. */
  readonly values: readonly string[];
  /** Distinct values per row that has one. */
  readonly variety: number;
}

interface Recognition {
  readonly fake: Fake;
  readonly by: "values" | "name and values";
  readonly doubtful?: boolean;
}

export function shareMatching(values: readonly string[], test: RegExp | ((value: string) => boolean)): number {
  return values.filter((value) => (test instanceof RegExp ? test.test(value) : test(value))).length / values.length;
}

export const EMAIL = /^[^\s@]{1,64}@[^\s@]{1,200}\.\p{L}{2,20}$/u;
export const SOCIAL_SECURITY = /^\d{3}-\d\d-\d{4}$/;
const PHONE = /^\+?[\d ()./-]{7,25}(?: ?(?:x|ext\.?) ?\d{1,6})?$/i;
/** Formats that only a phone number has. */
const PLAINLY_PHONE = /^(?:\+\d[\d ()-]{9,}|\+\d+\.\d+\.\d|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?!\d))/;

/** A column so named measures or describes something, whatever else its name holds. */
export const MEASURE =
  anyWord(`count total sum amount balance limit price cost fee fees charge charges sales revenue income
  spend value usage minutes seconds bytes users subscribers subscriptions rate score date time type status`);
const PHONE_NAME = anyWord(
  `(?:phone|telephone|tel|mobile?|cell|cellphone|fax|telefon[oe]?|telefoon|telefax|handy)(?:_(?:number|nummer|num|no|nr))?
  msisdn whatsapp rufnummer celular movil contact_(?:number|no)`,
);
const CARD_NAME =
  /\b(?:(?:card|cc) ?(?:number|num|no|nr)|(?:credit|debit|payment) ?card|pan|ccn|(?:kredit)?kartennummer|kreditkarte)\b|^(?:card|cc)$/;
const ACCOUNT_NAME =
  /\b(?:(?:account|acct|acc|routing) ?(?:number|num|no|nr|to|from)|bank ?account|iban|bban|kontonummer)\b|\b(?:account|acct)$/;
const NATIONAL_NAME = anyWord(`ssn sin nino nin tin itin social_security national_(?:id|number|no|insurance|identity)
  passport tax_(?:id|number|no) (?:ni|nhs)_(?:number|no) (?:driver|drivers|driving)(?:_s)?_licen[cs]e personal_(?:id|number)
  id_card cpf curp dni nie nif bsn pesel personnummer aadhaa?r`);
const ADDRESS_NAME = /\b(?:address|addr|street|adresse|strasse|straße|direccion)(?: ?(?:line|name|one|two))*$/;
const OTHER_ADDRESS = anyWord("ip mac web url mail email wallet memory server host");

export const digitsIn = (value: string): number => value.replace(/\D/g, "").length;
const isLongCode = (value: string): boolean => /^[\p{L}\d*][\p{L}\d* ./-]{5,40}$/u.test(value) && digitsIn(value) >= 4;
const isPhone = (value: string): boolean => PHONE.test(value) && digitsIn(value) >= 7;
const isCard = (value: string): boolean => /^[2-6](?:[ -]?\d){12,18}$/.test(value) && passesLuhn(value);

function isAddress(value: string): boolean {
  const words = value.match(/\p{L}+/gu) ?? [];
  if (words.length > 12 || !/\d/.test(value) || !/\p{L}{3}/u.test(value)) return false;
  if (words.some((word) => word.length > 6 && STREET_ENDING.test(word))) return true;
  return words.length >= 2 && STREET.test(value) && (/^\d+\w?,? /.test(value) || STREET.test(words[0] ?? ""));
}

/** An IPv4, IPv6 or MAC address, with or without a port or a prefix length. */
export function isIpAddress(value: string): boolean {
  const address = value.replace(/\/\d{1,3}$/, "").replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2");
  return (isIP(address) > 0 && /\d/.test(address)) || /^(?:[\da-f]{2}[:-]){5}[\da-f]{2}$/i.test(address);
}

const VERSION_NAME = anyWord("version ver build release firmware revision section oid ec");
export const namesVersion = (columnName: string): boolean => VERSION_NAME.test(wordsOf(columnName));

type Test = (evidence: ColumnEvidence) => boolean;

/** At least this share of the values fit. */
function valuesFit(fits: RegExp | ((value: string) => boolean), share: number): Test {
  return ({ values }) => shareMatching(values, fits) >= share;
}

function nameFits(name: RegExp, test: Test, unless?: RegExp): Test {
  return (evidence) => name.test(evidence.words) && !unless?.test(evidence.words) && test(evidence);
}

const isPlainlyPhone = (value: string): boolean => isPhone(value) && PLAINLY_PHONE.test(value);
/** One number in ten passes the check by chance. */
const areCards: Test = ({ values }) => values.length >= 3 && shareMatching(values, isCard) >= 0.8;
const WORD_AND_MORE = /\S \S*\p{L}|\p{L}\S* \S/u;

/** For each kind: whether its values alone settle it, and whether its name does, given values that fit. */
const TESTS: readonly (readonly [Fake, byValues: Test, byName: Test])[] = [
  ["email", valuesFit(EMAIL, 0.2), nameFits(/\b(?:e ?)?mail\b/, valuesFit(/\S@\S/, 0.2))],
  [
    "ip",
    (evidence) =>
      !namesVersion(evidence.words) && !/\bid$/.test(evidence.words) && valuesFit(isIpAddress, 0.5)(evidence),
    nameFits(/\bip(?: ?v)?(?: ?addr(?:ess)?)?$/, valuesFit(/^\d{7,10}$|^\d{1,3}\.\d{1,3}\./, 0.5)),
  ],
  ["iban", valuesFit(isIban, 0.6), nameFits(ACCOUNT_NAME, valuesFit(IBAN, 0.6))],
  ["card", areCards, nameFits(CARD_NAME, valuesFit(/^(?:[\d*xX•][ -]?){12,19}$/, 0.6))],
  ["nationalId", valuesFit(SOCIAL_SECURITY, 0.8), nameFits(NATIONAL_NAME, valuesFit(isLongCode, 0.6))],
  ["phone", valuesFit(isPlainlyPhone, 0.6), nameFits(PHONE_NAME, valuesFit(isPhone, 0.6), /\bid$/)],
  ["account", () => false, nameFits(ACCOUNT_NAME, valuesFit(isLongCode, 0.6))],
  ["address", valuesFit(isAddress, 0.6), nameFits(ADDRESS_NAME, valuesFit(WORD_AND_MORE, 0.5), OTHER_ADDRESS)],
];

const FIRST_NAME = anyWord("(?:first|given|middle|fore|nick|christian|f)_name vorname prenom");
const LAST_NAME = anyWord("(?:last|family|maiden|sur|l)_name nachname apellidos?");
const PERSON = `full person customer client employee staff patient student teacher member user contact owner author
  manager passenger guest driver doctor physician holder cardholder applicant recipient sender buyer seller agent rep
  spouse parent mother father child player actor director host tenant landlord reviewer beneficiary donor
  leader captain coach occupant team_lead payer payee supervisor representative salesperson technician nurse consultant advis[eo]r approver requester
  (?:ansprechpartner|mitarbeiter|(?:sach)?bearbeiter|betreuer|berater|verkaufer|inhaber|empfanger|absender)(?:in)?
  kunde kontakt responsable employe vendeur cliente empleado vendedor contacto medewerker klant contactpersoon`;
const PERSON_NAME = anyWord(`(?:${PERSON.split(/\s+/).join("|")})(?:_s)?_name`);
const ROLE = anyWord(`${PERSON} by assignee first last`);
/** The last word says what a column holds: a `sales_rep` or a `store_manager` is a person. */
const ENDS_IN_ROLE = new RegExp(`${anyWord(`${PERSON} by assignee`).source}(?: name)?$`, "iu");
const PEOPLE = new RegExp(`${anyWord(`(?:${PERSON.split(/\s+/).join("|")})s? people children`).source}$`, "iu");
const BARE_NAME = /^(?:names?|nom|nombre|nome|naam)$/;
const THING = anyWord(`product item brand model company business organi[sz]ation store shop school university hospital
  hotel city town county state country region district street station airport team file category study course project
  album track song film movie book inc ltd llc corp co gmbh plc group bank airlines airways international`);
const KIND = anyWord("type kind status genre role department tag label plan level method language currency segment");
const NAME_SHAPE = /^\p{L}[\p{L}\p{M}.,'’"() -]{0,90}$/u;
const CAPITALISED = /^\p{Lu}[\p{L}\p{M}.'’-]*,?(?: \p{Ll}{2,3})*(?: \p{Lu}[\p{L}\p{M}.'’-]*){1,2}$/u;

/** Whether a column is named for what is told apart by words such as Amber and Ruby. */
const namesKind = (words: string): boolean =>
  /\b(?:colou?r|tier|font|flavou?r|variety|breed|ship|vessel|storm)$/.test(words);

function startsAsName(value: string): boolean {
  const [first = "", ...others] = value.slice(value.indexOf(",") + 1).match(/\p{L}+/gu) ?? [];
  return others.length < 7 && /[ ,]/.test(value) && (TITLE.test(first) || vocabulary().isFirstName(first));
}

/** Whether a column is named for places or teams, or its values are, as "Ward B" and "Austin Depot" are. */
function holdsPlaces({ words, values }: ColumnEvidence): boolean {
  if (namesPlace(words)) return true;
  // Few people have the name of a town, so a column in which nearly all do is one of towns.
  const isAboutPeople = ROLE.test(words) || ["person", "staff"].includes(namingOf(words).subject ?? "");
  if (!isAboutPeople && values.length >= 3 && shareMatching(values, vocabulary().isTown) >= 0.7) return true;
  const [firsts, lasts] = [0, -1].map((end) => values.map((value) => value.split(/\s+/).at(end) as string));
  return values.length >= 3 && [firsts, lasts].some((ends) => shareMatching(ends, isPlaceWord) >= 0.7);
}

/** Whether values that were not recognised as names still look enough like names for a warning. */
export function resemblesNames({ words, values }: ColumnEvidence): boolean {
  if (shareMatching(values, THING) >= 0.2 || holdsPlaces({ words, values, variety: 1 })) return false;
  if (BARE_NAME.test(words))
    return shareMatching(values, (value) => NAME_SHAPE.test(value) && /^\p{Lu}/u.test(value)) >= 0.8;
  if (shareMatching(values, CAPITALISED) < 0.8) return false;
  if (ENDS_IN_ROLE.test(words)) return true;
  return !THING.test(words) && values.length >= 3 && shareMatching(values, startsAsName) >= 0.25;
}

function recogniseNames({ words, values, variety }: ColumnEvidence): Recognition | undefined {
  if (shareMatching(values, /^(?:yes|no|y|n|true|false)$/i) > 0.5) return undefined;
  const isRole = ENDS_IN_ROLE.test(words);
  const isNamed = isRole || FIRST_NAME.test(words) || LAST_NAME.test(words);
  if (!isNamed && holdsPlaces({ words, values, variety })) return undefined;
  if (MEASURE.test(words) && !isRole) {
    const arePlain =
      values.length >= 3 && shareMatching(values, (value) => CAPITALISED.test(value) && startsAsName(value)) >= 0.6;
    return arePlain ? { fake: "name", by: "values" } : undefined;
  }
  const isThing = (THING.test(words) || namesKind(words)) && !isRole;
  const named = { by: "name and values" } as const;
  const hasLetters = shareMatching(values, /\p{L}/u) >= 0.6;
  if (hasLetters && FIRST_NAME.test(words)) return { fake: "firstName", ...named };
  if (hasLetters && LAST_NAME.test(words)) return { fake: "lastName", ...named };
  if (hasLetters && PERSON_NAME.test(words) && !isThing) return { fake: "name", ...named };
  if (isThing || shareMatching(values, NAME_SHAPE) < 0.8 || shareMatching(values, THING) >= 0.2) return undefined;

  const hinted = BARE_NAME.test(words) || ROLE.test(words);
  if (!hinted && values.length < 3) return undefined;
  const by = hinted ? named.by : "values";
  const { isFirstName, isLastName } = vocabulary();
  if (shareMatching(values, /[ ,]/) < 0.5) {
    if (!hinted && values.length < 5) return undefined;
    const [first, last] = [shareMatching(values, isFirstName), shareMatching(values, isLastName)];
    if (first >= last && first >= (hinted ? 0.3 : 0.65)) return { fake: "firstName", by };
    return last >= (hinted ? 0.4 : 0.75) ? { fake: "lastName", by } : undefined;
  }
  if (shareMatching(values, startsAsName) >= (hinted ? 0.25 : 0.6)) return { fake: "name", by };
  const mayBe = hinted && variety > 0.5 && shareMatching(values, CAPITALISED) >= 0.85;
  return mayBe ? { fake: "name", by, doubtful: true } : undefined;
}

const DATE_NAME = /dat[aeu]|\b(?:dob|d o b|born|fecha|time|timestamp|ts|epoch)\b|b(?:irth)? ?day|geburtstag|生年月日/;
const SPELT_DATE = /\d[^\d]{1,12}\d{1,2}[^\d]{1,4}\d|\d.{0,4}\p{L}{3}.{0,9}\d\d|\p{L}{3}.{0,9}\d\D{1,4}\d\d/u;

/** Whether a column holds dates of birth in any format, as opposed to years, places, weights or numbers of births. */
export function holdsBirthDates({ words, values }: ColumnEvidence): boolean {
  if (!namesBirth(words)) return false;
  const isNamed = DATE_NAME.test(words);
  const fits = (value: string): boolean => {
    const whole = /^-?(\d+)(?:\.\d+)?$/.exec(value)?.[1];
    if (whole !== undefined) return isNamed ? whole.length >= 5 : whole.length >= 8 && !words.includes(" ");
    return digitsIn(value) >= 3 && SPELT_DATE.test(value);
  };
  return shareMatching(values, fits) >= (isNamed ? 0.2 : 0.6);
}

/** For a column called just `name`, the table's name decides between people and things where the values do not. */
function recogniseNamesIn(tableName: string, evidence: ColumnEvidence): Recognition | undefined {
  const found = recogniseNames(evidence);
  if (BARE_NAME.test(evidence.words) && namesPlace(tableName)) return undefined;
  if (!BARE_NAME.test(evidence.words) || (found && !found.doubtful)) return found;
  const table = wordsOf(tableName);
  if (PEOPLE.test(table) && resemblesNames(evidence)) {
    return { fake: shareMatching(evidence.values, /[ ,]/) < 0.5 ? "lastName" : "name", by: "name and values" };
  }
  const kind = table.slice(table.lastIndexOf(" ") + 1);
  const singulars = [kind, kind.replace(/s$/, ""), kind.replace(/es$/, ""), kind.replace(/ies$/, "y")];
  return singulars.some((word) => THING.test(word) || KIND.test(word)) ? undefined : found;
}

const NO_SECRET =
  /^(?:yes|no|true|false|on|off|set|unset|enabled|disabled|required|optional|weak|medium|strong|ok|pass|fail|failed|(?:in)?valid|match|no.?match|expired|approved|declined|none|public|private)$/i;

/** Secrets by a column's name, or by a scheme that most values have. Random text without either may be an id. */
function recogniseSecrets({ words, values, variety }: ColumnEvidence): Recognition | undefined {
  const named = namesSecret(words);
  // Under such a name words repeat, and what differs in every row is a secret even if it is short or all letters.
  const isOwn = (value: string): boolean =>
    variety >= 0.9 && /^(?!\p{Lu}\p{Ll}+$|\d*\.\d+$)\S{6,}$/u.test(value) && !NO_SECRET.test(value);
  const fits = (value: string): boolean =>
    named === "surely"
      ? value.length >= 3 && !NO_SECRET.test(value)
      : value.length >= 8 &&
        !NO_SECRET.test(value) &&
        !/^(?=.{1,19}$|.* )\p{Lu}?\p{Ll}+(?:[ _-]\p{Lu}?\p{Ll}+){0,5}$|^\d*\.\d+$/u.test(value);
  if (named && (shareMatching(values, fits) >= 0.5 || shareMatching(values, isOwn) >= 0.9))
    return { fake: "secret", by: "name and values" };
  const isOne = (value: string): boolean =>
    holdsMarkedSecret(value) && !/^[[{]\s*["{[]|^(?!-----)(?:\S+ ){3}/.test(value);
  return shareMatching(values, isOne) >= 0.5 ? { fake: "secret", by: "values" } : undefined;
}

export function recognisePersonal(found: ColumnEvidence, tableName = ""): Recognition | undefined {
  const secret = recogniseSecrets(found);
  if (secret) return secret;
  if (holdsBirthDates(found)) return { fake: "birthDate", by: "name and values" };
  // A column of digits with gaps is often saved as floating point.
  const evidence = { ...found, values: found.values.map((value) => value.replace(/^(\d+)\.0+$/, "$1")) };
  const named = MEASURE.test(evidence.words) ? undefined : TESTS.find(([, , byName]) => byName(evidence));
  if (named) return { fake: named[0], by: "name and values" };
  const plain = TESTS.find(([, byValues]) => byValues(evidence));
  return plain ? { fake: plain[0], by: "values" } : recogniseNamesIn(tableName, evidence);
}
