import { join } from "node:path";
import { expect, test } from "vitest";
import { fit, sample, synthesize } from "../../src/index.js";
import { wordList } from "../../src/pii/locales/words.js";
import { times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";

const QUICK = { preset: "fast", steps: 5, threads: 1, seed: 1, findRules: false } as const;
const people = times(40, (i) => ({ last_name: wordList("en", "last")[i], age: 20 + ((i * 7) % 31) }));

test("a model keeps the locale that it was fitted with, unless sampling chooses another", async () => {
  const output = join(scratchFolder(), "people.relddpm");
  await fit(people, { ...QUICK, locale: "zh", output });
  for (const [locale, expected] of [
    [undefined, "zh-CN"],
    ["de_DE", "de"],
  ] as const) {
    const rows = (await sample(output, { rows: 30, threads: 1, locale })).toObjects();
    expect(rows.filter(({ last_name }) => !wordList(expected, "last").includes(String(last_name)))).toEqual([]);
  }
});

test("an unknown locale is refused with the nearest ones, and so is one for a column that is modelled", async () => {
  await expect(synthesize(people, { locale: "pt-XX" })).rejects.toMatchObject(
    failure("invalid_option", /nearest are "pt-BR", "pt-PT"/),
  );
  const declaring = (name: string, locale: string) =>
    synthesize(people, { schema: { columns: { [name]: { locale } } } });
  await expect(declaring("last_name", "French")).rejects.toMatchObject(failure("invalid_schema", /nearest are "fr"/));
  await expect(declaring("age", "fr")).rejects.toMatchObject(failure("invalid_schema", /applies to text only/));
});
