import { expect, test } from "vitest";
import { mean } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { placeholderFiller } from "../../src/pii/fill.js";
import { conceal, fakeSpecShape, fitFakeColumns } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import { splitTokens } from "../../src/pii/prose/tokens.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { Table, takeRows } from "../../src/table/table.js";

type Pick = <T>(choices: readonly T[]) => T;

function rowsOf<Row>(count: number, make: (pick: Pick, row: number) => Row): Row[] {
  const random = new Random("prose");
  return Array.from({ length: count }, (_, row) => make((choices) => choices[random.below(choices.length)], row));
}

/** What a model would hold of the column `text`, and new texts beside the real rows' other cells and clusters. */
function learn<Row extends { text: string }>(rows: readonly Row[], count = 1000, declared: Partial<ColumnSchema> = {}) {
  const table = applySchema(Table.fromObjects(rows), { columns: new Map([["text", declared]]) });
  const standIns = fitFakeColumns(table).map((fake) => fakeSpecShape.parse(JSON.parse(JSON.stringify(fake))));
  const fill = placeholderFiller({ standIns, columns: table.columns }, { key: ["prose"] }, new Run());
  const drawn = takeRows(
    conceal(table, standIns),
    Array.from({ length: count }, (_, row) => row % rows.length),
  );
  const made = fill(drawn, 0).toObjects() as unknown as Row[];
  return { standIns, held: JSON.stringify(standIns), made, texts: made.map(({ text }) => text) };
}

const PARTS = ["lid", "strap", "cable", "handle", "box", "manual"];
const [PRAISE, BLAME] = [
  ["fine", "great", "solid"],
  ["broken", "awful", "not fine"],
];
const reviews = (count: number) =>
  rowsOf(count, (pick, row) => {
    const stars = pick([1, 5]);
    const sentence = (): string => `The ${pick(PARTS)} is ${pick(stars === 5 ? PRAISE : BLAME)}.`;
    const more = stars === 1 ? ` ${sentence()} It took ${10 + (row % 12)} days.` : "";
    return { stars, text: `${sentence()} ${sentence()}${more}` };
  });

test("text is split into words in scripts with and without spaces", () => {
  expect(splitTokens("It's  so-so!!\nOK 👍🏽")).toEqual([" It's", " so-so", "!!", "\nOK", " 👍🏽"]);
  expect(splitTokens("产品非常好。")).toEqual(expect.arrayContaining(["产品", "。"]));
});

test("words and lengths go with the row, and numbers stay in their range", () => {
  const real = reviews(400);
  const { made, texts } = learn(real);
  const isBlame = (text: string): boolean => /broken|awful|not/.test(text);
  expect(mean(made.map(({ stars, text }) => Number(isBlame(text) === (stars === 1))))).toBeGreaterThan(0.95);
  expect(
    texts.filter((text) => !/^(?:(?:The \w+ is (?:not )?\w+|It took (?:1\d|2[01]) days)\. ?)+$/.test(text)),
  ).toEqual([]);
  for (const stars of [1, 5]) {
    const [ofReal, ofMade] = [real, made].map((rows) =>
      mean(rows.filter((row) => row.stars === stars).map(({ text }) => text.length)),
    );
    expect(Math.abs(ofMade / ofReal - 1)).toBeLessThan(0.15);
  }
  expect(learn(real, 100, { maxLength: 30 }).texts.filter(({ length }) => length > 30)).toEqual([]);
});

test("what one person wrote, however often, is in no model and no row, and neither is a name or address that many wrote", () => {
  const real = reviews(300).map((row, at) => ({ ...row, customer_id: `C${at < 20 ? 1000 : 1000 + at}` }));
  for (const [at, row] of real.entries()) {
    if (at < 20) row.text += " Ferrets ate it. Days strap took The manual lid.";
    else if (at < 24) row.text += " My pellagra got worse.";
    else if (at < 60) row.text += ` I asked Quenby Thraxton at help${at % 2}@shop.test about order 4711-0815.`;
  }
  const { held, texts } = learn(real, 20_000);
  expect(held + texts).not.toMatch(/Ferrets|strap took|pellagra|Quenby|Thraxton|shop\.test|4711-0815/);
  expect(texts.some((text) => /I asked \p{Lu}\S+ \p{Lu}\S+ at \S+@example\.\w+ about/u.test(text))).toBe(true);
});

test.each([
  ["in small letters", "Quenby Thraxton", "the lid is fine. thanks to quenby thraxton.", /quenby|thraxton/i],
  ["with a hyphen", "Quenby Vex-Thraxton", "The lid is fine. Vex-Thraxton helped me.", /Vex|Thraxton/],
  ["after an elision", "Quenby Thraxton", "Le colis est bon, comme celui d'Thraxton.", /Thraxton/],
  ["in French", "", "Benoît Vasseur est gentil, merci à M. Kerbrat et à Aurélie.", /Benoît|Vasseur|Kerbrat|Aurélie/],
  ["in German", "", "Die Ware ist gut und ich sprach mit Jürgen Kowalke darüber.", /Jürgen|Kowalke/],
  ["in Chinese", "", "物流很快，质量很好，感谢王铎先生的帮助。", /铎/],
])("a name that many wrote is masked %s", (_, name, sentence, pattern) => {
  const real = rowsOf(40, (_, row) => ({ ...(name && { agent_name: name }), text: `${sentence} ${row}` }));
  const { held } = learn(real, 1);
  expect(held).toContain('"grams"');
  expect(held).not.toMatch(pattern);
});

test("words that resemble names stay", () => {
  const sentence = "Parfait, la taille M. Bonne qualité, and we will call the box.";
  const names = ["Will Box", "Ann Call"];
  const { held } = learn(
    rowsOf(40, (pick, row) => ({ agent_name: pick(names), text: `${sentence} ${row}` })),
    1,
  );
  for (const word of ["Parfait", "Bonne", "will", "call", "box"]) expect(held).toContain(`" ${word}"`);
});

test("each text keeps to one of the column's languages, also without spaces", () => {
  const real = rowsOf(400, (pick, row) => {
    const chinese = (): string =>
      `${pick(["包装", "物流", "产品"])}${pick(["非常", "有点"])}${pick(["漂亮", "糟糕", "满意"])}。`;
    const german = (): string =>
      `Die ${pick(["Lampe", "Tasse", "Kiste"])} war ${pick(["sehr", "recht"])} ${pick(["schön", "teuer"])}. `;
    return {
      text: Array.from({ length: 3 }, row % 2 ? chinese : german)
        .join("")
        .trim(),
    };
  });
  const { texts } = learn(real);
  expect(texts.filter((text) => !/^(?:[\p{sc=Han}。]+|(?:Die \w+ war \w+ \S+\. ?)+)$/u.test(text))).toEqual([]);
  expect(mean(texts.map((text) => Number(text.includes("。"))))).toBeCloseTo(0.5, 1);
});

test("text without minCount, or with too few common words, is not learned", () => {
  expect(learn(reviews(100), 1, { type: "text" }).held).not.toContain("prose");
  expect(learn(reviews(100), 1, { minCount: 101 }).held).not.toContain("prose");
});

test("a model's n-grams must match its tokens and levels", () => {
  const [fake] = learn(reviews(100), 1).standIns;
  const prose = (fake.kind === "text" && fake.prose) || expect.unreachable();
  const extended = (gram: number[]) => ({ grams: [...prose.grams, gram] });
  const changes = [
    extended([prose.grams.length, 2, 5]),
    extended([0, 9999, 5]),
    extended([0, 2, 5, 99, 1]),
    { sizes: [1] },
    { together: [] },
  ];
  for (const change of changes)
    expect(fakeSpecShape.safeParse({ ...fake, prose: { ...prose, ...change } }).success).toBe(false);
});
