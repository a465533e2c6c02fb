import { expect, test } from "vitest";
import { indices } from "../../src/base/arrays.js";
import { LOCALES, matchLocale } from "../../src/base/locales.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { isSoundAgreement } from "../../src/pii/agreement.js";
import { placeholderFiller } from "../../src/pii/fill.js";
import { inAlphabet, type Sex, wordList } from "../../src/pii/locales/words.js";
import { conceal, fakeSpecShape, fitFakeColumns } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { Table, takeRows } from "../../src/table/table.js";
import { digits, word } from "../people.js";
import { share, times } from "../statistics.js";
import { textTable } from "../tables.js";

type Row = Record<string, string>;

const ascii = (name: string, locale = "en"): string =>
  inAlphabet(name, "ascii", locale)
    .toLowerCase()
    .replace(/[^a-z-]/g, "");
const isIn = (locale: string, kind: Parameters<typeof wordList>[1], name: string): boolean =>
  wordList(locale, kind).includes(name);

function person(random: Random, locale = "en", sex: Sex = random.below(2) ? "female" : "male") {
  const pick = (list: readonly string[]): string => list[random.below(list.length)];
  return { sex, first: pick(wordList(locale, sex)), last: pick(wordList(locale, `${sex}Last`)) };
}

/** Fits the fakes of made-up rows, as a model file gives them back. A stand-in for sampling repeats the concealed real rows. */
function fitted(
  rowOf: (random: Random, row: number) => Row,
  declared: Record<string, Partial<ColumnSchema>> = {},
  count = 200,
) {
  const random = new Random("real");
  const real = times(count, (row) => rowOf(random, row));
  const byName = Object.fromEntries(Object.keys(real[0]).map((name) => [name, real.map((row) => row[name])]));
  const table = applySchema(textTable(byName), { columns: new Map(Object.entries(declared)) });
  const stored = JSON.stringify(fitFakeColumns(table));
  const spec = { columns: table.columns, standIns: fakeSpecShape.array().parse(JSON.parse(stored)) };
  const concealed = conceal(table);
  const sample = (rows: number, { firstRow = 0, locale = "", avoids = false, given = "" } = {}): Row[] => {
    const run = Object.assign(new Run(), { locale: locale || undefined });
    const fill = placeholderFiller(spec, { key: [1], real: avoids ? table.columns : undefined }, run);
    const source = new Table(
      concealed.columns.map((column, at) => (column.name === given ? table.columns[at] : column)),
    );
    return fill(
      takeRows(
        source,
        indices(rows).map((row) => (firstRow + row) % count),
      ),
      firstRow,
    ).toObjects() as Row[];
  };
  return { real, spec, stored, sample, fakes: table.columns.map(({ schema }) => schema.fake) };
}

const customer = (random: Random, row: number): Row => {
  const { sex, first, last } = person(random);
  const title = sex === "male" ? "Mr" : "Ms";
  return {
    ...{ title, first_name: first, last_name: last, full_name: `${last.toUpperCase()}, ${first}`, gender: sex[0] },
    ...{ email: `${ascii(first)}.${ascii(last)}@mail.org`, username: `${ascii(first)[0]}${ascii(last)}${row}` },
  };
};

test("a row's names, title, sex, e-mail address and user name are one person's", () => {
  const { sample, stored, real, fakes } = fitted(customer);
  expect(fakes).toEqual([undefined, "firstName", "lastName", "name", undefined, "email", "username"]);
  for (const { title, first_name: first, last_name: last, full_name, email, username } of sample(400)) {
    expect(isIn("en", title === "Mr" ? "male" : "female", first)).toBe(true);
    expect(full_name).toBe(`${last.toUpperCase()}, ${first}`);
    expect(email).toMatch(new RegExp(`^${ascii(first)}\\.${ascii(last)}@example\\.(?:com|org|net)$`));
    expect(username).toMatch(new RegExp(`^${ascii(first)[0]}${ascii(last)}\\d+$`));
  }
  expect(
    real.filter(({ first_name, last_name }) => [first_name, last_name].some((name) => stored.includes(`"${name}"`))),
  ).toEqual([]);
});

test.each([1, 0.8, 0.5])("first names go with a coded sex as often as real ones do: %d", (agreement) => {
  const { sample } = fitted(
    (random) => {
      const { sex, first } = person(random);
      return { first_name: first, sex: (sex === "male") === random.uniform() < agreement ? "1" : "2" };
    },
    {},
    1000,
  );
  const agreeing = share(sample(2000), (row) =>
    isIn("en", String(row.sex) === "1" ? "male" : "female", row.first_name),
  );
  expect(Math.abs(agreeing - agreement)).toBeLessThan(0.05);
});

test("unique values stay unique and short enough in any batches, however few their forms give", () => {
  const declared = {
    email: { unique: true, maxLength: 24 },
    login: { unique: true, maxLength: 8 },
    name: { unique: true },
  };
  const { sample } = fitted((random, row) => {
    const { sex, first, last } = person(random, "pt-BR");
    return {
      name: `${first} ${last}`,
      sexo: sex,
      email: `${ascii(first)}@a.br`,
      login: `${ascii(last).slice(0, 5)}${row}`,
    };
  }, declared);
  const late = sample(50, { firstRow: 3000 });
  const rows = [...sample(5000), ...sample(500, { firstRow: 200_000 }), ...sample(500, { firstRow: 1_000_000 })];
  expect(rows.slice(3000, 3050)).toEqual(late);
  for (const column of ["name", "email", "login"])
    expect(new Set(rows.map((row) => row[column].toLowerCase())).size).toBe(6000);
  expect(rows.filter(({ email, login }) => email.length > 24 || login.length > 8)).toEqual([]);
  expect(rows.filter(({ name, email }) => !email.startsWith(ascii(name.split(" ")[0]).slice(0, 4)))).toEqual([]);
  expect(() => sample(1, { firstRow: 10 ** 9 })).toThrow(/"login" has run out/);
});

test("names that must grow to stay unique still fit their columns, and the full name has them", () => {
  const { sample } = fitted(
    (random, row) => {
      const [first, last] = [wordList("fi", "first")[row % 100], wordList("fi", "last")[row % 49]];
      return { first_name: first, last_name: last, full_name: `${first} ${last}`, age: String(random.below(9)) };
    },
    { last_name: { maxLength: 16 } },
  );
  const rows = sample(3000);
  expect(
    rows.filter((row) => row.last_name.length > 16 || row.full_name !== `${row.first_name} ${row.last_name}`),
  ).toEqual([]);
  expect(rows.some((row) => row.last_name.includes("-"))).toBe(true);
});

test("real values are avoided where they are known, and given names are used", () => {
  const { sample, real } = fitted(
    (random) => {
      const { first, last } = person(random, "zh-CN");
      return { 姓名: last + first, 邮箱: `${ascii(last + first)}@example.com` };
    },
    {},
    1000,
  );
  const taken = new Set(real.flatMap(Object.values));
  expect(sample(1000).some((row) => taken.has(row.姓名))).toBe(true);
  expect(
    sample(1000, { avoids: true })
      .flatMap(Object.values)
      .filter((cell) => taken.has(cell)),
  ).toEqual([]);
  expect(sample(100, { given: "姓名" }).filter((row) => !row.邮箱.startsWith(ascii(row.姓名)))).toEqual([]);
});

test("the people of a row are told apart, and are one as often as real ones are", () => {
  const staff = times(4, (i) => person(new Random("staff", i)));
  const { sample } = fitted((random, row) => {
    const billed = person(random);
    const [shipped, rep] = [row % 10 < 7 ? billed : person(random), staff[row % 4]];
    return {
      ...{ billing_first_name: billed.first, shipping_first_name: shipped.first, billing_last_name: billed.last },
      ...{
        shipping_last_name: shipped.last,
        email: `${ascii(shipped.last)}${row}@a.org`,
        rep_name: `${rep.first} ${rep.last}`,
      },
      rep_email: `${ascii(rep.last)}@firm.org`,
    };
  });
  const rows = sample(1000);
  expect(
    share(
      rows,
      (row) => row.billing_last_name === row.shipping_last_name && row.billing_first_name === row.shipping_first_name,
    ),
  ).toBeCloseTo(0.7, 1);
  expect(rows.filter((row) => !row.email.startsWith(ascii(row.shipping_last_name)))).toEqual([]);
  expect(rows.filter((row) => !row.rep_email.startsWith(ascii(row.rep_name.split(" ")[1])))).toEqual([]);
  expect(new Set(rows.map((row) => row.rep_name + row.rep_email)).size).toBe(4);
});

test.each([
  ["de", "Vorname Name Geschlecht Benutzername Anschrift Handynummer Firma", /^\D+ \d+$/, / (?:GmbH|AG|KG)$/],
  [
    "fr",
    "Prénom Nom Sexe Pseudo Adresse Portable Société",
    /^\d+ (?:rue|avenue|boulevard|impasse|place) /,
    / (?:SA|et )/,
  ],
  [
    "es",
    "nombre apellido sexo usuario dirección teléfono empresa",
    /^(?:Calle|Avenida|Paseo|Plaza) .*, \d+$/,
    /S\.[AL]\.|Hijos/,
  ],
  [
    "pt-BR",
    "nome sobrenome sexo usuário endereço celular empresa",
    /^(?:Rua|Avenida|Travessa|Pra[cç]a) .*, \d+$/,
    /Ltda|S\.A|Filhos/,
  ],
  ["zh-CN", "名 姓 性别 用户名 收货地址 手机号 公司名称", /^\p{sc=Han}+\d+号/u, /公司$|集团$/],
])("columns under their usual names in %s get fakes in that language", (locale, header, street, company) => {
  const names = header.split(" ");
  const isChinese = locale === "zh-CN";
  const { sample, fakes } = fitted((random, row) => {
    const { sex, first, last } = person(random, locale);
    const [address, firm] = isChinese
      ? [`${first}路${row}号`, `${last}${first}工厂`]
      : [`${word(random)} ${row}`, `${last} ${word(random)}`];
    const cells = [first, last, sex, `${ascii(first)}_${row}`, address, `1${digits(random, 10)}`, firm];
    return Object.fromEntries(names.map((name, at) => [name, cells[at]]));
  });
  expect(fakes).toEqual(["firstName", "lastName", undefined, "username", "address", "phone", "company"]);
  for (const row of sample(100)) {
    const [first, last, sex, login, address, , firm] = names.map((name) => row[name]);
    expect(isIn(locale, sex as Sex, first), first).toBe(true);
    expect([login, address, firm]).toEqual([
      expect.stringMatching(`^(?:${ascii(first, locale)}|${ascii(last, locale)})_\\d+$`),
      expect.stringMatching(street),
      expect.stringMatching(company),
    ]);
  }
});

test("names, streets and phones go with the row's country, and a chosen locale wins for names", () => {
  const countries = [
    ["Deutschland", "de", "+49"],
    ["FR", "fr", "+33"],
    ["Japan", "en", "+81"],
    ["Atlantis", "en", "+1"],
  ];
  const { sample } = fitted((random, row) => {
    const [country, locale, code] = countries[row % 4];
    const { first, last } = person(random, locale);
    return {
      name: `${first} ${last}`,
      country,
      street: `${row + 1} ${word(random)} Road`,
      phone: `${code} ${digits(random, 9)}`,
    };
  });
  const streets = [
    /^\D+ \d+$/,
    /^\d+ (?:rue|avenue|boulevard|impasse|place) /,
    /^\d+ [A-Z][a-z]+ [A-Z][a-z]+$/,
    / Road$/,
  ];
  const chosen = sample(100, { locale: "zh-CN" });
  sample(100).forEach(({ name, street, phone }, row) => {
    if (row % 4 < 3)
      expect([street, chosen[row].street, phone.split(" ")[0]]).toEqual([
        expect.stringMatching(streets[row % 4]),
        street,
        countries[row % 4][2],
      ]);
    if (row % 4 < 2) expect(isIn(countries[row % 4][1], "first", name.split(" ")[0]), name).toBe(true);
    if (row % 4 === 2) expect(wordList("ja", "last", "ascii")).toContain(name.split(" ")[1]);
    expect(chosen[row].name).toMatch(/^\p{sc=Han}{2,4}$/u);
  });
});

test("a column of several languages gets whole names of each", () => {
  const locales = ["de", "zh-CN", "ru"];
  const { sample } = fitted((random, row) => {
    const { first, last } = person(random, locales[row % 3]);
    return { full_name: row % 3 === 1 ? last + first : `${first} ${last}` };
  });
  const rows = sample(600);
  const shares = [
    /^[\p{sc=Latin}-]+ [\p{sc=Latin}-]+$/u,
    /^\p{sc=Han}+$/u,
    /^[\p{sc=Cyrillic}-]+ [\p{sc=Cyrillic}-]+$/u,
  ].map((form) => share(rows, (row) => form.test(row.full_name)));
  for (const each of shares) expect(each).toBeGreaterThan(0.25);
  expect(shares[0] + shares[1] + shares[2]).toBeCloseTo(1, 9);
});

test("every locale gives every kind of value", () => {
  const { sample } = fitted(
    (random, row) => {
      const { email, full_name, username } = customer(random, row);
      return {
        full_name,
        email,
        username,
        street: `${row} ${word(random)} Lane`,
        company: `${word(random)} Ltd`,
        product: `${word(random)} lamp`,
      };
    },
    {},
    120,
  );
  for (const locale of LOCALES) {
    const rows = sample(8, { locale });
    expect(
      rows.flatMap(Object.values).filter((cell) => /[{}]|undefined|^.?$/.test(cell)),
      locale,
    ).toEqual([]);
    expect(
      rows.filter(({ email, username }) => !/^[a-z\d.-]{3,}@example\.\w+ [a-z\d-]{2,}$/.test(`${email} ${username}`)),
      locale,
    ).toEqual([]);
  }
});

test("products, URLs and files get fakes of their kind, and dates in several layouts are real days", () => {
  const { sample, stored, fakes } = fitted(
    (random, row) => ({
      product_name: `${word(random)} ${word(random)}`,
      website: `https://www.${word(random).toLowerCase()}.de/${word(random).toLowerCase()}`,
      upload: `Scan_2023-05-1${row % 10}_Zyxowski${word(random)}.${row % 2 ? "pdf" : "jpg"}`,
      day: [`${1 + (row % 28)}. März 2021`, `${1 + (row % 27)} juin 2022`, `2023-04-${10 + (row % 20)}`][row % 3],
    }),
    { day: { type: "text" } },
  );
  expect([fakes, stored.includes("Zyxowski")]).toEqual([["product", "url", "file", undefined], false]);
  for (const row of sample(300)) {
    expect(wordList("en", "product")).toContain(row.product_name.split(" ")[1]);
    expect(row.website).toMatch(/^https:\/\/www\.[a-z-]+\.example\.(?:com|org|net)\/[a-z]+$/);
    expect(row.upload).toMatch(/^Scan_20\d\d-(?:0\d|1[0-2])-[0-2]\d_[A-Z][a-z]+\.(?:pdf|jpg)$/);
    expect(row.day).toMatch(/^(?:[1-9]|1\d|2[0-8])(?:\. März| juin) 202[1-3]$|^202[1-3]-0[1-9]-[12]\d$/);
  }
});

test("tags are matched by language and region", () => {
  const tags = ["DE", "de_at", "de-DE", "pt", "zh-Hant", "es-AR", "no", "de-XY", "xx", "german"];
  expect(tags.map(matchLocale)).toEqual([
    "de",
    "de-AT",
    "de",
    "pt-BR",
    "zh-TW",
    "es",
    "nb",
    undefined,
    undefined,
    undefined,
  ]);
});

test("a model whose people have columns that do not exist is unsound", () => {
  const { spec } = fitted(customer, {}, 30);
  const texts = spec.standIns.filter((fake) => fake.kind === "text");
  const withPerson = (changes: object) =>
    texts.map((fake) => (fake.identity ? { ...fake, identity: { ...fake.identity, ...changes } } : fake));
  const faults = [
    {},
    { columns: [2, 0] },
    { columns: [2, 2] },
    { country: { column: 9, levels: [] } },
    { same: { column: 2, share: 1 } },
  ];
  expect(faults.map((changes) => isSoundAgreement(withPerson(changes), spec.columns))).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});

test("one foreign word among English column names, or a few first names that languages share, change no locale", () => {
  const { spec } = fitted((random) => ({
    created_via: ["web", "app"][random.below(2)],
    customer_name: `${["Anna", "Paul", "Lisa", "Tom", "Mary"][random.below(5)]} ${word(random)}`,
    company: word(random),
  }));
  const locales = JSON.stringify(spec.standIns).match(/(?<="locale":")[^"]+/g);
  expect(new Set(locales)).toEqual(new Set(["en"]));
});
