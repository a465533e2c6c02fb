/** What a column's or a table's name says about whom or what its values stand for. */

import { wordsOf } from "./column-name.js";

const listed = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** Those whom rows are about. */
const PEOPLE =
  listed(`person individual patient customer cust client user usr member subscriber subject subj participant
  respondent student pupil learner employee emp worker player athlete passenger guest rider driver applicant candidate
  borrower donor voter citizen resident beneficiary claimant insured policyholder cardholder holder shopper buyer purchaser
  consumer visitor caller payer taxpayer household hh account acct author owner sender recipient payee
  trainee volunteer inmate prisoner runner interviewee enrollee attendee reviewer seller landlord kunde kunden patienten mitarbeiter mitglied mitglieds benutzer nutzer versicherten konto cliente
  paciente usuario empleado utilisateur adherent klant`);
/** These stand for a person before "id" or "number", and may mean something else on their own. */
const PEOPLE_IF_MARKED =
  listed(`people staff mother father spouse child children family host contact lead prospect profile personal pat pt acc
  payroll roll enrol enrolment enrollment matric insurance policy membership loyalty card badge passport license licence medicare medicaid record chart cookie advertising`);
/** People who handle the rows of others. */
const STAFF =
  listed(`doctor physician surgeon nurse clinician provider prescriber therapist caregiver teacher instructor
  manager supervisor agent rep representative salesperson cashier clerk operator technician engineer officer consultant
  advisor adviser approver assignee courier broker coach moderator editor creator referrer by`);
const PLACES = `ward depot room hall team squad warehouse site branch office location campus building facility plant
  venue clinic department dept division store shop outlet station airport port terminal gate dock hub zone area region
  district city town county state province country territory neighbourhood neighborhood floor wing unit route line
  base garage yard factory mill farm field house dorm dormitory lab laboratory theatre theater suite studio workspace lounge
  library centre center park place market origin destination village suburb borough harbour harbor crew club opponent`;
const PLACE_WORDS = listed(PLACES);
const THINGS = listed(`${PLACES} product prod item article sku stock part material model brand make category cat class
  type kind status genre group segment cluster tier level grade plan role tag label topic channel source medium method mode
  reason result outcome error event action activity currency language locale zip postal post postcode plz tract block geo
  flight tail plane aircraft carrier airline train bus stop dest league lg game match season year
  quarter month week day date time hour period step stage phase version build release batch lot course program programme
  movie film book song track album title show episode page campaign ad promo promotion offer variant experiment arm
  treatment condition diagnosis icd cpt ndc loinc weather procedure drug medication gene protein species test question task job project company
  firm organization organisation org school hospital hotel bank merchant vendor supplier manufacturer publisher sensor
  machine server app feature color colour size shift service industry sector occupation study disposition target asin isbn
  ean upc gtin barcode ticker symbol cabin seat bed table artikel produkt filiale producto produit`);

/** Names that are whole terms for a person's id. */
const PERSON_IDS =
  /(?:^| )(?:mrn|nhs|uid|pid|eid|cif|npi|upn|imei|imsi|idfa|gaid|usubjid|matricule|matricula|matrikelnummer)$/;
/** Chinese has no spaces: a word for a person or for staff, and then one for a number. */
const CHINESE_ID =
  /(?:(客户|顾客|用户|会员|患者|病人|学生|员工|乘客|账户|病历|住院|客戶|用戶|會員|員工)|医生|教师|经理|客服) ?(?:id|编号|编码|代码|卡?号码?|編號)$|^([学工學][号號])$/;
/** Names for what a person is called on a site. */
const LOGINS = /(?:^| )(?:login|handle|pseudonym|gamer ?tag|screen ?name)$/;
const MARKS = {
  id: "id|ids|uuid|guid|identifier",
  number: "number|num|nbr|nummer|no|nr|ref|reference|key",
  code: "code|cd",
};
const MARK = new RegExp(`^(.*?)( ?)(?:(${MARKS.id})|(${MARKS.number})|(${MARKS.code}))$`);

export interface Naming {
  /** Undefined if the name does not say. */
  readonly subject?: "person" | "staff" | "thing";
  /** The kind of word that marks it as an identifier, if it has one. */
  readonly mark?: keyof typeof MARKS;
}

const singularsOf = (word: string): string[] => [
  word,
  ...["s", "es"].map((end) => word.replace(new RegExp(`${end}$`), "")),
  word.replace(/ies$/, "y"),
];
const lastWordOf = (words: string): string => words.slice(words.lastIndexOf(" ") + 1);

function subjectOfWord(forms: readonly string[]): Naming["subject"] {
  const has = (words: ReadonlySet<string>): boolean => forms.some((form) => words.has(form));
  return has(PEOPLE) ? "person" : has(STAFF) ? "staff" : has(THINGS) ? "thing" : undefined;
}

/** The last word before the mark decides: `store_manager_id` is a person's, and `customer_type_id` a thing's. */
export function namingOf(columnName: string): Naming {
  const words = wordsOf(columnName)
    .replace(/(?<=.) (?:old|new|orig|original|legacy|from|to|src|dst|[abxy])$/, "")
    .replace(/^id (?:de |del |du )?(.+)$/, "$1 id")
    .replace(/ (?:hash|hashed|anon|masked|fk|sk)$/, (end) => (/ [fs]k$/.test(end) ? " id" : ""));
  if (PERSON_IDS.test(words)) return { subject: "person", mark: "id" };
  const chinese = CHINESE_ID.exec(words);
  if (chinese) return { subject: (chinese[1] ?? chinese[2]) ? "person" : "staff", mark: "id" };
  if (LOGINS.test(words)) return { subject: "person" };
  const [, before, space, id, number] = MARK.exec(words) ?? [];
  if (before !== undefined) {
    const word = lastWordOf(before);
    const subject = PEOPLE_IF_MARKED.has(word) ? "person" : subjectOfWord(singularsOf(word));
    // Without a space the mark may be the end of a word, as in "paid".
    if (space || subject || before === "") return { subject, mark: id ? "id" : number ? "number" : "code" };
  }
  const word = lastWordOf(words);
  if (/ (?:name|label|title)$/.test(words) && THINGS.has(words.split(" ").at(-2) as string))
    return { subject: "thing" };
  return PEOPLE_IF_MARKED.has(word) ? { mark: "number" } : { subject: subjectOfWord([word]) };
}

export function namesPersonId(columnName: string): boolean {
  const { subject, mark } = namingOf(columnName);
  return mark !== undefined && (subject === "person" || subject === "staff");
}

/** Whether a name is like `product_id`, whose values are no secrets however random they are. */
export function isCodeOfThing(columnName: string): boolean {
  const { subject, mark } = namingOf(columnName);
  return subject === "thing" && mark !== undefined && !/key$/i.test(columnName);
}

/** Whom or what the rows of a table are. */
export function subjectOfTable(tableName: string): Naming["subject"] {
  const word = lastWordOf(wordsOf(tableName));
  return /^(?:people|staff|children|contacts?|leads?|profiles?|hosts?)$/.test(word)
    ? "person"
    : subjectOfWord(singularsOf(word));
}

export function isPlaceWord(word: string): boolean {
  return singularsOf(word.toLowerCase()).some((form) => PLACE_WORDS.has(form));
}

/** Whether a name is that of places or teams, as `ward`, `room_name` and `depots` are, and `ward_sister` is not. */
export function namesPlace(name: string): boolean {
  const qualifier = / (?:names?|label|title|assigned|allocated|booked|visited|used|from|to|[ab])$/;
  return isPlaceWord(lastWordOf(wordsOf(name).replace(qualifier, "")));
}
