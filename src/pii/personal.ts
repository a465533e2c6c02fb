/** Recognising personal data by a column's values and its name. */

import { isIP } from "node:net";
import { holdsMarkedSecret } from "../base/secrets.js";
import type { Fake } from "../table/column-schema.js";
import { anyWord, namesBirth, namesSecret, wordsOf } from "../table/inference/column-name.js";
import { isPlaceWord, namesPlace, namingOf } from "../table/inference/id-names.js";
import { IBAN, isIban, passesLuhn } from "./check-digits.js";
import { EAST_ASIAN_STREET, isNameAnywhere, STREET, STREET_ENDING, TITLE, vocabulary } from "./vocabulary.js";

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

/** Matches `latin`, or a name that ends in one of some words of a language that is written without spaces. */
export function orEnding(latin: RegExp, endings: string): RegExp {
  return new RegExp(`${latin.source}|(?:${endings.replaceAll(" ", "|")})$`, "iu");
}

/** A column so named measures or describes something, whatever else its name holds. */
export const MEASURE =
  anyWord(`count total sum amount balance limit price cost fee fees charge charges sales revenue income
  spend value usage minutes seconds bytes users subscribers subscriptions rate score date time type status`);
const PHONE_NAME = orEnding(
  anyWord(`(?:phone|telephone|tel|mobile?|cell|cellphone|fax|(?:mobil)?telefon[oe]?|telefoon|telefax|handy)(?:_(?:number|nummer|num|no|nr))?
  msisdn whatsapp rufnummer festnetz mobilfunk(?:nummer)? celular cellulare movil portable telemovel fone contact_(?:number|no)`),
  "(?:电话|電話|手机|手機|传真)(?:号码?|號碼?|番号)? 联系方式",
);
const CARD_NAME = orEnding(
  /\b(?:(?:card|cc) ?(?:number|num|no|nr)|(?:credit|debit|payment) ?card|pan|ccn|(?:kredit)?kartennummer|kreditkarte|carte|tarjeta|cartao)\b|^(?:card|cc)$/,
  "卡号 卡號 银行卡 信用卡",
);
const ACCOUNT_NAME = orEnding(
  /\b(?:(?:account|acct|acc|routing) ?(?:number|num|no|nr|to|from)|bank ?account|iban|bban|kontonummer|rib|(?:compte|cuenta|conta) (?:bancaire|bancaria|corrente))\b|\b(?:account|acct|(?:numero|num|no|n) (?:d[ae] )?(?:compte|cuenta|conta))$/,
  "账号 帐号 帳號 账户",
);
const NATIONAL_NAME = orEnding(
  anyWord(`ssn sin nino nin tin itin social_security national_(?:id|number|no|insurance|identity)
  passport tax_(?:id|number|no) (?:ni|nhs)_(?:number|no) (?:driver|drivers|driving)(?:_s)?_licen[cs]e personal_(?:id|number)
  id_card cpf curp dni nie nif bsn pesel personnummer aadhaa?r (?:personal)?ausweis(?:nummer|nr)? reisepass passnummer steuer_(?:id|nummer|nr)
  (?:sozial|renten|kranken)versicherungsnummer nss rut rfc securite_sociale nir passeport pasaporte passaporte seguridad_social cedula rg codice_fiscale`),
  "(?:身份证|身分證|护照|護照|证件|社保)(?:件?号码?|字?號碼?)?",
);
const ADDRESS_NAME = orEnding(
  /\b(?:address|addr|street|\p{L}*(?:adresse|anschrift|strasse|straße)|rue|voie|direccion|domicilio|calle|endereco|morada|logradouro|rua|indirizzo|adres|straat)(?: ?(?:line|name|one|two|(?:und )?(?:haus)?(?:nr|nummer)|postale?|complet[aoe]|(?:de |du |del |do )?(?:livraison|facturation|envio|entrega|facturacion|cobranca|cliente?)))*$/u,
  "地址 住址 住所 街道",
);
const OTHER_ADDRESS = orEnding(
  anyWord("ip mac (?:web|internet|mail|email)(?:adresse)? url wallet memory server host electroni(?:que|c[ao])"),
  "(?:ip|mac|邮箱|邮件|网站)地址",
);
const MAIL_NAME = orEnding(
  /\b(?:(?:e ?)?mail(?:adresse)?|courriel|correo|correio)\b/,
  "(?:邮箱|邮件|郵件|信箱)(?:地址)?",
);
const USER_NAME = orEnding(
  anyWord(`(?:user|login|account)_name (?:be)?nutzer_name anmeldename nom_(?:d_)?utilisateur pseudo
  nom(?:br)?e_(?:d[eo]_)?(?:usuario|utilizador|utente) gebruikersnaam`),
  "用户名 登录名 用戶名 昵称",
);
/** Values under these names are user names if they differ. If they repeat they are ids, which keep how often they do. */
const LOGIN_NAME = /\b(?:login|handle|(?:nick|screen) ?name|gamer ?tag|usuario|utilisateur|identifiant|benutzer)$/;
const isUserName = (value: string): boolean =>
  /^@?[\p{L}\d][\p{L}\d._-]{1,39}$/u.test(value) && /\p{L}{2}/u.test(value);

export const digitsIn = (value: string): number => value.replace(/\D/g, "").length;
const isLongCode = (value: string): boolean => /^[\p{L}\d*][\p{L}\d* ./-]{5,40}$/u.test(value) && digitsIn(value) >= 4;
const isPhone = (value: string): boolean => PHONE.test(value) && digitsIn(value) >= 7;
const isCard = (value: string): boolean => /^[2-6](?:[ -]?\d){12,18}$/.test(value) && passesLuhn(value);

function isAddress(value: string): boolean {
  if (value.length <= 60 && EAST_ASIAN_STREET.test(value)) return true;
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
const WORD_AND_MORE = /\S \S*\p{L}|\p{L}\S* \S|\p{sc=Han}{2}.*\d|\p{sc=Han}{2}[路街道巷]/u;
const mayBeStreet = (value: string): boolean =>
  WORD_AND_MORE.test(value) || STREET_ENDING.test(value.replace(/\.$/, ""));
const areUserNames: Test = ({ words, values, variety }) =>
  (USER_NAME.test(words) || (LOGIN_NAME.test(words) && variety >= 0.9)) &&
  shareMatching(values, isUserName) >= 0.8 &&
  shareMatching(values, /^\p{Lu}\p{Ll}+$|^[\da-f-]{16,}$/u) < 0.8;

/** For each kind: whether its values alone settle it, and whether its name does, given values that fit. */
const TESTS: readonly (readonly [Fake, byValues: Test, byName: Test])[] = [
  ["email", valuesFit(EMAIL, 0.2), nameFits(MAIL_NAME, valuesFit(/\S@\S/, 0.2))],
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
  ["address", valuesFit(isAddress, 0.6), nameFits(ADDRESS_NAME, valuesFit(mayBeStreet, 0.5), OTHER_ADDRESS)],
  ["username", () => false, areUserNames],
];

const FIRST_NAME = orEnding(
  anyWord(`(?:first|given|middle|fore|nick|christian|f)_name (?:kunden)?vornamen? rufname prenoms? voornaam nombre_de_pila
  (?:primer|segundo)_nombre primeiro_nome nome_proprio prenome`),
  "^名",
);
const LAST_NAME = orEnding(
  anyWord(`(?:last|family|maiden|sur|l)_name (?:kunden)?(?:nach|familien|geburts|zu)name apellidos? sobrenome apelidos? ultimo_nome
  nom_de_(?:famille|naissance|jeune_fille) cognome achternaam`),
  "姓 姓氏",
);
const PERSON = `full person customer client employee staff patient student teacher member user contact owner author
  manager passenger guest driver doctor physician holder cardholder applicant recipient sender buyer seller agent rep
  spouse parent mother father child player actor director host tenant landlord reviewer beneficiary donor
  leader captain coach occupant team_lead payer payee supervisor representative salesperson technician nurse consultant advis[eo]r approver requester
  (?:ansprechpartner|mitarbeiter|(?:sach)?bearbeiter|betreuer|berater|verkaufer|(?:konto|karten)?inhaber|empfanger|absender|arzt|lehrer)(?:in)?
  kunde kontakt responsable employe vendeur cliente empleado vendedor contacto paciente destinataire destinatario
  medecin medico interlocuteur enseignant professeur professora? profesora? mae madre
  titulaire titular salarie eleve etudiant alumno estudiante aluno funcionario responsavel contato medewerker klant contactpersoon`;
const PERSONS = `(?:${PERSON.split(/\s+/).join("|")})`;
const PERSON_NAME = orEnding(
  anyWord(
    `${PERSONS}(?:_s|n|en)?_name nom(?:br)?e?_(?:d[aeou]l?_)?(?:complet[oa]?|${PERSONS}) voll(?:er|standiger)_name
    name_de[rs]_${PERSONS}(?:s|n|en)?`,
  ),
  "姓名 氏名 全名",
);
/** Several at once, as in "nombre y apellidos". */
const BOTH_NAMES =
  /\b(?:vor(?:name)? und nachname|nom (?:et )?prenoms?|prenom (?:et )?nom|nombres? (?:y )?apellidos?|apellidos? (?:y )?nombres?|nome e sobrenome)\b/;
const ROLE = orEnding(
  anyWord(`${PERSON} by assignee first last`),
  "(?:[人员者]|客户|顾客|员工|学生|医生|经理)(?:名称?)?",
);
/** The last word says what a column holds: a `sales_rep` or a `store_manager` is a person. */
const ENDS_IN_ROLE = new RegExp(`${anyWord(`${PERSON} by assignee`).source}(?: name)?$`, "iu");
const PEOPLE = new RegExp(
  `${anyWord(`${PERSONS}(?:s|n|en)? people children personen personnes personas pessoas`).source}$`,
  "iu",
);
const BARE_NAME = /^(?:names?|nom|nombres?|nome|naam|名字|名前)$/;
const THING = anyWord(`product item brand model company business organi[sz]ation store shop school university hospital
  hotel city town county state country region district street station airport team file category study course project
  album track song film movie book inc ltd llc corp co gmbh plc group bank airlines airways international`);
const KIND = anyWord("type kind status genre role department tag label plan level method language currency segment");
const NAME_SHAPE = /^\p{L}[\p{L}\p{M}.,'’"() -]{0,90}$/u;
const CAPITALISED = /^\p{Lu}[\p{L}\p{M}.'’-]*,?(?: \p{Ll}{2,3})*(?: \p{Lu}[\p{L}\p{M}.'’-]*){1,2}$/u;

/** Whether a column is named for what is told apart by words such as Amber and Ruby. */
const namesKind = (words: string): boolean =>
  /\b(?:colou?r|tier|font|flavou?r|variety|breed|ship|vessel|storm)$/.test(words);

type WordTest = (word: string) => boolean;

function startsWith(isFirstName: WordTest, value: string): boolean {
  const [first = "", ...others] = value.slice(value.indexOf(",") + 1).match(/\p{L}+/gu) ?? [];
  return others.length < 7 && /[ ,]/.test(value) && (TITLE.test(first) || isFirstName(first));
}

const startsAsName: WordTest = (value) => startsWith(vocabulary().isFirstName, value);

/** Chinese names have two or three characters, of which the first is one of a few family names. */
function areChineseNames(values: readonly string[], isHinted: boolean): boolean {
  if (shareMatching(values, /^\p{sc=Han}{1,2}(?![市省区县镇部店科])\p{sc=Han}$/u) < 0.8) return false;
  if (!isHinted && (values.length < 10 || new Set(values.map((value) => value[0])).size < 5)) return false;
  return shareMatching(values, (value) => isNameAnywhere(value[0], "last")) >= (isHinted ? 0.5 : 0.75);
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
  if (hasLetters && BOTH_NAMES.test(words)) return { fake: "name", ...named };
  if (hasLetters && FIRST_NAME.test(words)) return { fake: "firstName", ...named };
  if (hasLetters && LAST_NAME.test(words)) return { fake: "lastName", ...named };
  if (hasLetters && PERSON_NAME.test(words) && !isThing) return { fake: "name", ...named };
  if (isThing || shareMatching(values, NAME_SHAPE) < 0.8 || shareMatching(values, THING) >= 0.2) return undefined;

  const hinted = BARE_NAME.test(words) || ROLE.test(words);
  if (!hinted && values.length < 3) return undefined;
  const by = hinted ? named.by : "values";
  if (areChineseNames(values, hinted)) return { fake: "name", by };
  // Other languages take a while to load, and so are tried only where names are likely.
  const isLikely = hinted || (variety > 0.5 && values.length >= 10 && shareMatching(values, CAPITALISED) >= 0.85);
  const [isFirstName, isLastName] = isLikely
    ? (["first", "last"] as const).map(
        (kind): WordTest =>
          (word) =>
            isNameAnywhere(word, kind),
      )
    : [vocabulary().isFirstName, vocabulary().isLastName];
  if (shareMatching(values, /[ ,]/) < 0.5) {
    if (!hinted && values.length < 5) return undefined;
    const [first, last] = [shareMatching(values, isFirstName), shareMatching(values, isLastName)];
    if (first >= last && first >= (hinted ? 0.3 : 0.65)) return { fake: "firstName", by };
    return last >= (hinted ? 0.4 : 0.75) ? { fake: "lastName", by } : undefined;
  }
  if (shareMatching(values, (value) => startsWith(isFirstName, value)) >= (hinted ? 0.25 : 0.6))
    return { fake: "name", by };
  const mayBe = hinted && variety > 0.5 && shareMatching(values, CAPITALISED) >= 0.85;
  return mayBe ? { fake: "name", by, doubtful: true } : undefined;
}

const DATE_NAME =
  /dat[aeu]|\b(?:dob|d o b|born|fecha|time|timestamp|ts|epoch)\b|b(?:irth)? ?day|geburtstag|生年月日|日期|生日/;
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

/** Many languages call one part of a name just "name", as in `nom` beside `prénom` and `nombre` beside `apellido`. */
function recogniseOtherPart({ words, values }: ColumnEvidence, columnNames: readonly string[]): Fake | undefined {
  const bare = /\b(?:name|nom|nombres?|nome|naam)\b|名字/;
  if (!bare.test(words) || FIRST_NAME.test(words) || LAST_NAME.test(words)) return undefined;
  const qualifier = (name: string, kind: RegExp): string => name.replace(kind, "").trim();
  const has = (part: RegExp): boolean =>
    columnNames
      .map(wordsOf)
      .some(
        (name) =>
          part.test(name) &&
          qualifier(name, part).replace(/^(?:primer|paterno|materno)$/, "") === qualifier(words, bare),
      );
  const [hasFirst, hasLast] = [has(FIRST_NAME), has(LAST_NAME)];
  // Spanish and Portuguese first names often have two words.
  const arePlain = shareMatching(values, /[ ,]/) < (/nombre|nome/.test(words) ? 0.8 : 0.5);
  if (hasFirst === hasLast || !arePlain || shareMatching(values, NAME_SHAPE) < 0.8) return undefined;
  return hasFirst ? "lastName" : "firstName";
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

/** `columnNames` are those of the column's table. */
export function recognisePersonal(
  found: ColumnEvidence,
  tableName = "",
  columnNames: readonly string[] = [],
): Recognition | undefined {
  const secret = recogniseSecrets(found);
  if (secret) return secret;
  if (holdsBirthDates(found)) return { fake: "birthDate", by: "name and values" };
  // A column of digits with gaps is often saved as floating point.
  const evidence = { ...found, values: found.values.map((value) => value.replace(/^(\d+)\.0+$/, "$1")) };
  const named = MEASURE.test(evidence.words) ? undefined : TESTS.find(([, , byName]) => byName(evidence));
  if (named) return { fake: named[0], by: "name and values" };
  const plain = TESTS.find(([, byValues]) => byValues(evidence));
  if (plain) return { fake: plain[0], by: "values" };
  const part = recogniseOtherPart(evidence, columnNames);
  return part ? { fake: part, by: "name and values" } : recogniseNamesIn(tableName, evidence);
}
