import { expect, test } from "vitest";
import { findMentions, mentionIn } from "../../src/pii/mentions.js";

test.each([
  ["email", "Kivo Daxu <kivo.daxu@firm.test>", "kivo.daxu@firm.test"],
  ["phone", "Tel: +44 20 7946 0000", "+44 20 7946 0000"],
  ["phone", "Kivo Daxu 0171 5550100", "0171 5550100"],
  ["phone", "ask (212) 555-0100.", "(212) 555-0100"],
  ["phone", "mobile 2125550100", "2125550100"],
  ["iban", "SEPA DE89 3704 0044 0532 0130 00 KIVO", "DE89 3704 0044 0532 0130 00"],
  ["card", "paid by 4111111111111111 today", "4111111111111111"],
  ["nationalId", "SSN 123-45-6789", "123-45-6789"],
  ["address", "Kivo Daxu, 406 Zoqu Road, Leeds", "406 Zoqu Road"],
  ["address", "Kivo Daxu, 12 Zoqu Lane", "12 Zoqu Lane"],
  ["address", "Kivo Daxu, Zoquweg 3a, Bonn", "Zoquweg 3a"],
])("finds the %s in %j", (fake, cell, text) => {
  expect(findMentions(cell)).toEqual([{ fake, text, start: cell.indexOf(text) }]);
});

test.each([
  "4 Wheel Drive",
  "2 Lane Road",
  "2024-01-02 10:30:00 +01:00",
  "01/02/2024 10:30",
  "call 2024-01-02",
  "+51.5073219, -0.1276474",
  "0002-1433-80",
  "EAN 4006381333931",
  "3 @ 4.50",
  "Chrome/120.0.0.0",
])("finds nothing in %j", (cell) => {
  expect(mentionIn(cell)).toBeUndefined();
});

test.each(["a", "1", "1 ", "a@", "1 Ab ", "0 1", "a-"])("a long cell of %j is searched in time", (part) => {
  const start = performance.now();
  mentionIn(`@1 ${part.repeat(100_000 / part.length)}`);
  expect(performance.now() - start).toBeLessThan(3000);
});
