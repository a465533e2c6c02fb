/** The check digits of card and account numbers. Spaces and dashes are ignored. */

function luhnSum(text: string): number {
  const digits = [...text.replace(/\D/g, "")].reverse().map(Number);
  return digits.reduce((sum, digit, i) => sum + (i % 2 === 0 ? digit : 2 * digit - (digit > 4 ? 9 : 0)), 0) % 10;
}

export function passesLuhn(text: string): boolean {
  return /^\d[\d -]{7,}$/.test(text) && luhnSum(text) === 0;
}

/** Sets the last digit, by ISO/IEC 7812. */
export function withLuhn(text: string): string {
  return text.replace(/\d(?=\D*$)/, (last) => String((Number(last) + 10 - luhnSum(text)) % 10));
}

export const IBAN = /^[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}$/i;

function ibanRemainder(text: string): number {
  const plain = text.replaceAll(" ", "");
  return [...plain.slice(4), ...plain.slice(0, 4)]
    .map((character) => Number.parseInt(character, 36))
    .reduce((rest, value) => (rest * (value > 9 ? 100 : 10) + value) % 97, 0);
}

export function isIban(text: string): boolean {
  return IBAN.test(text) && ibanRemainder(text) === 1;
}

/** Sets the two digits after the country, by ISO 13616. */
export function withIbanCheck(text: string): string {
  if (!IBAN.test(text)) return text;
  const spell = (check: number): string => text.slice(0, 2) + String(check).padStart(2, "0") + text.slice(4);
  return spell(98 - ibanRemainder(spell(0)));
}
