/** People who never lived, with names that no list of fakes holds. */
import { Random } from "../src/base/random.js";
import { times } from "./statistics.js";

export function digits(random: Random, count: number): string {
  return times(count, (i) => (i === 0 ? 2 + random.below(7) : random.below(10))).join("");
}

export function word(random: Random): string {
  const text = times(4, () => "bdfgkqvxz"[random.below(9)] + "aeiou"[random.below(5)]).join("");
  return text[0].toUpperCase() + text.slice(1);
}

export function uuid(random: Random): string {
  return "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx".replace(/x/g, () => random.below(16).toString(16));
}

/** Checks by other means than the product's. */
export function isLuhn(text: string): boolean {
  const doubled = [...text.replace(/\D/g, "")].reverse().map((digit, i) => Number(digit) * (1 + (i % 2)));
  return [...doubled.join("")].reduce((total, digit) => total + Number(digit), 0) % 10 === 0;
}

export function isValidIban(text: string): boolean {
  const plain = text.replaceAll(" ", "");
  return BigInt((plain.slice(4) + plain.slice(0, 4)).replace(/[A-Z]/g, (l) => `${l.charCodeAt(0) - 55}`)) % 97n === 1n;
}

export function card(random: Random): string {
  const body = `4${digits(random, 14)}`;
  return times(10, (last) => body + last).find(isLuhn) ?? "";
}

export function iban(random: Random): string {
  const body = digits(random, 18);
  return times(97, (i) => `DE${String(i + 2).padStart(2, "0")}${body}`).find(isValidIban) ?? "";
}

/** A quarter have no phone. */
export function people(count: number): Record<string, string>[] {
  const random = new Random("people");
  return times(count, (row) => {
    const [first, last, isMale] = [word(random), word(random), random.uniform() < 0.5];
    return {
      customerID: `${digits(random, 4)}-${word(random).slice(0, 5).toUpperCase()}`,
      first_name: first,
      surname: last,
      Name: `${last}, ${isMale ? "Mr." : "Mrs."} ${first}`,
      sex: isMale ? "m" : "f",
      contact: `${first}.${last}@${word(random)}.com`.toLowerCase(),
      phone: row % 4 === 3 ? "n/a" : `+44 ${digits(random, 4)} ${digits(random, 6)}`,
      home: `${digits(random, 3)} ${word(random)} Street`,
      payment: card(random),
      bank: iban(random),
      account_no: digits(random, 10),
      ssn: `${100 + random.below(500)}-${digits(random, 2)}-${digits(random, 4)}`,
      notes: `${times(6, () => word(random)).join(" ")}.`,
      churned: row % 5 === 0 ? "yes" : "no",
    };
  });
}
