import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { holdsSecret } from "../../src/base/secrets.js";
import { quote } from "../../src/base/text.js";
import { fitJson } from "../../src/codec/json/spec.js";
import { trialFakes } from "../../src/codec/json/write.js";
import { keptCells } from "../../src/pii/kept.js";
import { fitFakeColumn } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import { digits, uuid } from "../people.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const BASE62 = `${BASE32}0189abcdefghijklmnopqrstuvwxyz`;
const token = (random: Random, length: number, alphabet = BASE62): string =>
  times(length, () => alphabet[random.below(alphabet.length)]).join("");
const hex = (random: Random, length: number): string => token(random, length, "0123456789abcdef");

/** What a model would store of a column, and a fake value. */
function learn(name: string, cells: (string | null)[]) {
  const [column] = applySchema(textTable({ [name]: cells })).columns;
  expect(column.schema.type).toMatch(/^(?:text|id)$/);
  const fake = fitFakeColumn(column, 0);
  return { stored: JSON.stringify([fake, fitJson(column, 0)]), made: String(trialFakes(column, 0, ["secrets"])(0)) };
}

test.each<[string, (random: Random) => string, RegExp]>([
  ["bcrypt", (r) => `$2b$10$${token(r, 53)}`, /^\$2b\$10\$\w{53}$/],
  [
    "Argon2",
    (r) => `$argon2id$v=19$m=65536,t=3,p=4$${token(r, 22)}$${token(r, 43)}`,
    /^\$argon2id\$v=19\$m=65536,t=3,p=4\$\w{22}\$\w{43}$/,
  ],
  [
    "PBKDF2",
    (r) => `pbkdf2_sha256$260000$${token(r, 22)}$${token(r, 43)}=`,
    /^pbkdf2_sha256\$260000\$\w{22}\$\w{43}=$/,
  ],
  ["a JWT", (r) => `eyJ${token(r, 30)}.${token(r, 50)}.${token(r, 43)}`, /^eyJ\w{30}\.\w{50}\.\w{43}$/],
  ["a key with a prefix", (r) => `sk_live_${token(r, 24)}`, /^sk_live_\w{24}$/],
  ["Base32", (r) => token(r, 32, BASE32), /^[A-Z2-7]{32}$/],
  ["a digest", (r) => hex(r, 40), /^[\da-f]{40}$/],
  ["a UUID", uuid, /^[\da-f-]{36}$/],
  [
    "a server's URL",
    (r) => `postgres://app:${token(r, 9)}@db.corp.test:5432/crm`,
    /^postgres:\/\/\w+:\w+@\w+\.example\.\w+:5432\//,
  ],
  [
    "a connection string",
    (r) => `Server=db1;User Id=sa;Password=${token(r, 9)};`,
    /^Server=\w+;User Id=\w+;Password=\w{9};$/,
  ],
  ["a signed URL", (r) => `https://files.test/a.pdf?signature=${hex(r, 64)}`, /^https:.*\?signature=[\da-f]{64}$/],
  [
    "a PEM key",
    (r) => `-----BEGIN PRIVATE KEY-----\n${token(r, 64)}\n-----END PRIVATE KEY-----`,
    /^-----BEGIN.*\n\w{64}\n-----END/,
  ],
  [
    "a key in JSON",
    (r) => JSON.stringify({ mode: 1, hook: { k: token(r, 30) } }),
    /^\{"mode":\d,"hook":\{"k":"\w{30}"\}\}$/,
  ],
  ["a password in JSON", (r) => JSON.stringify({ password: token(r, 7, "abcdefgh") }), /^\{"password":"\w{7}"\}$/],
  ["an IPv4 address", (r) => `81.${r.below(256)}.${r.below(256)}.${r.below(256)}`, /^(?:\d+\.){3}\d+$/],
  ["an IPv6 address", (r) => `2a02:${hex(r, 4)}:${hex(r, 4)}::${hex(r, 4)}`, /^2001:db8:/],
])("%s is replaced under any name, in one row or in many", (kind, make, form) => {
  const secret = make(new Random(kind));
  const words = times(100, (row) => (row % 2 ? "manual" : "pending"));
  const columns = [
    [secret, ...times(99, () => null)],
    times(100, () => secret),
    [...words, ...times(30, () => secret)],
  ];
  for (const cells of columns) {
    const { stored, made } = learn("x", cells);
    expect(stored).not.toContain(JSON.stringify(secret).slice(1, -1));
    expect(made).not.toBe(secret);
    expect(made).toMatch(form);
  }
});

test.each([
  ["password", ["hunter2", "letmein"]],
  ["登录密码", ["hunter2", "letmein"]],
  ["security_answer", ["Fluffy", "Boston"]],
  ["clientSecret", ["correcthorse", "batterystaple"]],
  ["reset_token", ["a8Kd02Lmq", "Zp4r7Xw1c"]],
  ["card_pin", times(20, (row) => digits(new Random(row), 4))],
])("the short values of %s are secrets by its name", (name, values) => {
  const { stored } = learn(
    name,
    times(100, (row) => values[row % values.length]),
  );
  expect(values.filter((value) => stored.includes(value))).toEqual([]);
});

test.each([
  ["token", ["BTC", "ETH", "the"]],
  ["password_strength", ["weak", "good"]],
  ["auth_code", ["OK", "DECLINED"]],
  ["app_version", ["1.2.3.4", "1.2.4.0"]],
  ["product_id", times(9, (row) => uuid(new Random(row)))],
  ["x", ["AbstractSingletonProxyFactoryBean", "ERR_CONNECTION_TIMED_OUT_504", "/usr/local/share/applications/x86_64"]],
  ["x", ["Geschwindigkeitsbegrenzung", "password: required", "AppleWebKit/537.36 Chrome/120.0.0.0"]],
])("%s with %j stays a category", (name, values) => {
  const [column] = applySchema(textTable({ [name]: times(90, (row) => values[row % values.length]) })).columns;
  expect(column.schema.type).toBe("category");
});

test("a setting whose key names a secret is replaced, and the others are kept", () => {
  const table = textTable({ key: ["smtp.password", "theme", "locale"], value: ["sunflower", "dark", "de"] });
  expect(keptCells(applySchema(table).columns[1]).sort()).toEqual(["dark", "de"]);
});

test("nearly all random tokens are recognised on their own", () => {
  const random = new Random("recall");
  for (const alphabet of [BASE62, BASE32, "0123456789abcdef"])
    expect(times(500, () => token(random, 32, alphabet)).filter((text) => holdsSecret(text)).length).toBeGreaterThan(
      490,
    );
});

test("no message shows a secret", () => {
  const key = `sk_live_${token(new Random("message"), 200)}`;
  expect(quote(`use ${key} today`)).toBe('"use *** today"');
  const declaration = { columns: new Map([["password", { type: "integer" as const }]]) };
  expect(() => applySchema(textTable({ password: ["1234", "hunter2"] }), declaration)).toThrow(/row 2 holds "\*\*\*"/);
});

test.each<[string, string[]]>([
  ["state", ["wNL3W8TAt97ar7Tp", "aa61ea96d04435aa", "abefinorathumeli"]],
  ["extra", ["6XSA-HK5E-EYC2", "502649788383268454913465847111", "{'password': 'ohseiara'}"]],
])("the short tokens of single people among the words of %s are replaced, and rare words are not", (name, tokens) => {
  const words = ["open", "closed", "ExpressJet", "schizophrenia"];
  const cells = [...tokens, ...words, ...times(60, (row) => words[row % 2])];
  const [column] = applySchema(textTable({ [name]: cells })).columns;
  const kept = keptCells(column);
  expect(column.schema.type).toBe("text");
  expect(kept.filter((cell) => tokens.includes(String(cell)))).toEqual([]);
  expect(kept).toEqual(expect.arrayContaining(name === "state" ? words : words.slice(0, 2)));
});

test.each(["secret", "token", "reset_key"])(
  "what differs in every row of %s is a secret, even if it is short",
  (name) => {
    expect(applySchema(textTable({ [name]: ["orufan", "lemika", null] })).columns[0].schema.fake).toBe("secret");
  },
);
