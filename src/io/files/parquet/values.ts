/** Parses the text of cells into the values that a Parquet type stores. Undefined means that the type cannot hold one. */
import { dayOf, daysInMonth } from "../../../table/calendar.js";
import type { ParquetField } from "../../../table/origin.js";
import { elementOfType } from "./types.js";

type Parser = (text: string) => unknown;

const DECIMAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
const CLOCK = /^(\d+):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?(Z|([-+]\d\d)(?::?(\d\d))?)?$/;
const MOMENT = /^(\d{4,7})-(\d\d)-(\d\d)( \(BC\))?(?:[ T](.+))?$/;
const NANOS_IN_DAY = 86_400_000_000_000n;
const NANOS_IN = { MILLIS: 1_000_000n, MICROS: 1000n, NANOS: 1n };
const JULIAN_DAY_OF_1970 = 2_440_588;
const LARGEST_FLOAT16 = 65_504;

/** A number times 10 to the power of `scale`, if that is whole. */
function unscaled(text: string, scale: number): bigint | undefined {
  if (scale === 0 && /^-?\d+$/.test(text)) return BigInt(text);
  const [match, sign, whole, fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (match === undefined) return undefined;
  const [digits, shift] = [BigInt(sign + whole + fraction), scale + Number(exponent) - fraction.length];
  return shift >= 0 ? digits * 10n ** BigInt(shift) : inUnits(digits, 10n ** BigInt(-shift));
}

const inUnits = (value: bigint | undefined, unit: bigint): bigint | undefined =>
  value !== undefined && value % unit === 0n ? value / unit : undefined;

const within = (value: bigint | undefined, low: bigint, high: bigint): bigint | undefined =>
  value !== undefined && value >= low && value <= high ? value : undefined;

function parseFloating(text: string, largest: number): number | undefined {
  if (DECIMAL.test(text)) return Math.abs(Number(text)) <= largest ? Number(text) : undefined;
  if (/^-?nan$/i.test(text)) return Number.NaN;
  return /^[-+]?inf(?:inity)?$/i.test(text) ? (text[0] === "-" ? -Infinity : Infinity) : undefined;
}

/** Nanoseconds from midnight UTC. Only a type that `hasZone` takes an offset. */
function clockNanos(text: string, hasZone: boolean): bigint | undefined {
  const [match, hours, minutes, seconds = 0, fraction = "", zone, zoneHours = "+0", zoneMinutes = 0] =
    CLOCK.exec(text) ?? [];
  if (match === undefined || (zone && !hasZone)) return undefined;
  const offset = 60 * Number(zoneHours) + Number(zoneHours[0] + zoneMinutes);
  const whole = 60 * (60 * Number(hours) + Number(minutes) - offset) + Number(seconds);
  return Number.isSafeInteger(whole) ? BigInt(whole) * 1_000_000_000n + BigInt(fraction.padEnd(9, "0")) : undefined;
}

/** Nanoseconds from 1970. */
function momentNanos(text: string, hasZone: boolean): bigint | undefined {
  const [match, written, month, date, isBc, clock] = MOMENT.exec(text) ?? [];
  const year = isBc ? 1 - Number(written) : Number(written);
  if (match === undefined || !(Number(date) >= 1 && Number(date) <= daysInMonth(year, Number(month)))) return undefined;
  const time = clock === undefined ? 0n : clockNanos(clock, hasZone);
  return time === undefined ? undefined : BigInt(dayOf(year, Number(month), Number(date))) * NANOS_IN_DAY + time;
}

/** DuckDB's infinite dates and timestamps are the extreme numbers. */
function momentParser(unit: bigint, hasZone: boolean, largest: bigint): (text: string) => bigint | undefined {
  return (text) => {
    if (text.endsWith("infinity")) return text === "infinity" ? largest : text === "-infinity" ? -largest : undefined;
    return within(inUnits(momentNanos(text, hasZone), unit), -largest, largest);
  };
}

const timeOfDay = (nanos: bigint): bigint => ((nanos % NANOS_IN_DAY) + NANOS_IN_DAY) % NANOS_IN_DAY;

/** Spark's and Hive's timestamp: nanoseconds of the day, then the Julian day. */
function parseInt96(text: string): Uint8Array | undefined {
  const nanos = momentNanos(text, false);
  if (nanos === undefined) return undefined;
  const bytes = Buffer.alloc(12);
  bytes.writeBigInt64LE(timeOfDay(nanos));
  bytes.writeInt32LE(
    Number(BigInt.asIntN(32, (nanos - timeOfDay(nanos)) / NANOS_IN_DAY + BigInt(JULIAN_DAY_OF_1970))),
    8,
  );
  return bytes;
}

/** Takes the spellings of DuckDB and PostgreSQL. Parquet stores months, days and milliseconds, none of them negative. */
function parseInterval(text: string): Uint8Array | undefined {
  const [match, years = 0, months = 0, days = 0, clock = "0:00"] =
    /^(?:(\d+) years? ?)?(?:(\d+) mon(?:th)?s? ?)?(?:(\d+) days? ?)?(\d[\d:.]+)?$/.exec(text) ?? [];
  const milliseconds = Number(inUnits(clockNanos(clock, false), NANOS_IN.MILLIS));
  const parts = [12 * Number(years) + Number(months), Number(days), milliseconds];
  if (!match || !parts.every((part) => part < 2 ** 32)) return undefined;
  const bytes = Buffer.alloc(12);
  for (const [i, part] of parts.entries()) bytes.writeUInt32LE(part, 4 * i);
  return bytes;
}

/** Bytes are spelt as text in which `\xFF` stands for one byte. */
function bytesOfText(text: string): Buffer {
  const characters = Buffer.from(text).toString("latin1");
  return Buffer.from(
    characters.replace(/\\x([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    "latin1",
  );
}

function leafParser(name: string): Parser {
  const { type, type_length: length, logical_type: logical } = elementOfType(name);
  const stored = (value: bigint | undefined): unknown =>
    value !== undefined && type === "INT32" ? Number(value) : value;
  switch (logical?.type ?? name.replace(/\(.*/, "")) {
    case "STRING":
    case "ENUM":
    case "JSON":
      return (text) => text;
    case "BOOLEAN":
      return (text) => (text === "true" || text === "false" ? text === "true" : undefined);
    case "FLOAT16":
      return (text) => parseFloating(text, LARGEST_FLOAT16);
    case "FLOAT":
      return (text) => parseFloating(text, 3.4028235e38);
    case "DOUBLE":
      return (text) => parseFloating(text, Number.MAX_VALUE);
    case "DATE": {
      const parse = momentParser(NANOS_IN_DAY, false, 2n ** 31n - 1n);
      return (text) => stored(parse(text));
    }
    case "UUID":
      return (text) => (/^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text) ? text.toLowerCase() : undefined);
    case "BLOB":
      return (text) => [bytesOfText(text)].find((bytes) => bytes.length === (length ?? bytes.length));
    case "INT96":
      return parseInt96;
    case "INTERVAL":
      return parseInterval;
  }
  switch (logical?.type) {
    case "INTEGER": {
      const high = 2n ** BigInt(logical.bitWidth - Number(logical.isSigned)) - 1n;
      const low = logical.isSigned ? -high - 1n : 0n;
      return (text) => stored(within(unscaled(text, 0), low, high));
    }
    case "DECIMAL": {
      const high = 10n ** BigInt(logical.precision) - 1n;
      return (text) => within(unscaled(text, logical.scale), -high, high);
    }
    case "TIMESTAMP":
      return momentParser(NANOS_IN[logical.unit], logical.isAdjustedToUTC, 2n ** 63n - 1n);
    case "TIME":
      return (text) => {
        const nanos = clockNanos(text, logical.isAdjustedToUTC);
        const inDay = nanos !== undefined && logical.isAdjustedToUTC ? timeOfDay(nanos) : nanos;
        return stored(inUnits(within(inDay, 0n, NANOS_IN_DAY), NANOS_IN[logical.unit]));
      };
    default:
      return () => undefined;
  }
}

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?(?:\d[\d.eE+-]*|NaN|Infinity)/g;
/** Stands before each key, since JavaScript would move those that are numbers to the front. */
const KEY_PREFIX = "k";

/** Parses JSON with its numbers as strings, so that they keep all their digits. */
function parseKeepingDigits(text: string): unknown {
  const quoted = text.replace(JSON_TOKEN, (token, string, colon) =>
    colon ? `"${KEY_PREFIX}${token.slice(1)}` : (string ?? `"${token}"`),
  );
  try {
    return JSON.parse(quoted);
  } catch {
    return undefined;
  }
}

/** Converts a value of `parseKeepingDigits`. */
function converter({ type, required, children = [] }: ParquetField): (value: unknown) => unknown {
  const converters = children.map(converter);
  const keys = new Set(children.map(({ name }) => KEY_PREFIX + name));
  const parse = children.length === 0 ? leafParser(type) : undefined;
  const all = (values: unknown[]): unknown[] | undefined => (values.includes(undefined) ? undefined : values);
  return (value) => {
    if (value === undefined) return undefined;
    if (value === null) return required ? undefined : null;
    if (typeof value !== "object") return parse?.(String(value));
    if (parse || Array.isArray(value) !== (type === "LIST")) return undefined;
    if (Array.isArray(value)) return all(value.map(converters[0]));
    if (type === "MAP") {
      const pairs = Object.entries(value).map(([key, item]) => [converters[0](key.slice(1)), converters[1](item)]);
      return all(pairs.map(all));
    }
    if (!Object.keys(value).every((key) => keys.has(key))) return undefined;
    const members = all(children.map(({ name }, i) => converters[i](Reflect.get(value, KEY_PREFIX + name) ?? null)));
    return members && Object.fromEntries(children.map(({ name }, i) => [name, members[i]]));
  };
}

/** The cell of a struct, list or map is JSON text. */
export function cellParser(field: ParquetField): Parser {
  if (!field.children) return leafParser(field.type);
  const convert = converter(field);
  return (text) => convert(parseKeepingDigits(text));
}
