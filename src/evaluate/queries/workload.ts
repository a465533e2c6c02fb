/** Aggregate queries, and the two forms in which users write them. */

import { z } from "zod";
import { invalidOption } from "../../base/error.js";
import { validate } from "../../base/validate.js";

/** A SELECT whose last column is a number. Any columns before it name a group. */
export interface Query {
  sql: string;
  /** Added to the true answer's absolute value in the denominator of the relative error. Default: 0. */
  floor?: number;
  /** The true answer for each group, or under "" if there are no groups. */
  answer?: Record<string, number>;
}

/** The contents of a queries file in JSON. */
export interface Queries {
  /** SELECTs that the queries may read as tables, by name. */
  views?: Record<string, string>;
  /** The means whose bias completion should remove. */
  bias?: (string | Query)[];
  queries: (string | Query)[];
}

export interface Workload {
  readonly views: readonly (readonly [name: string, sql: string])[];
  readonly bias: readonly Query[];
  readonly queries: readonly Query[];
}

const queryShape = z.preprocess(
  (query) => (typeof query === "string" ? { sql: query } : query),
  z.strictObject({
    sql: z.string(),
    floor: z.number().min(0).optional(),
    answer: z.record(z.string(), z.number()).optional(),
  }),
);
const queriesShape = z.strictObject({
  views: z.record(z.string(), z.string()).default({}),
  bias: z.array(queryShape).default([]),
  queries: z.array(queryShape).min(1, "expected at least one query"),
});

export function parseQueries(given: unknown): Workload {
  const whole = Array.isArray(given) ? { queries: given } : given;
  const { views, bias, queries } = validate(queriesShape, whole, "invalid_option", "--queries");
  const answered = [...bias, ...queries].filter(({ answer }) => answer).length;
  if (answered > 0 && answered < bias.length + queries.length) {
    throw invalidOption('--queries has an "answer" for only some queries; give all one, or none');
  }
  return { views: Object.entries(views), bias, queries };
}

/** A string, a quoted name, a comment or one other character. */
const TOKEN = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|[\s\S]/g;

/** Splits a SQL script into statements, without comments. It does not validate them. */
export function splitStatements(script: string): string[] {
  const statements = [""];
  for (const [token] of script.matchAll(TOKEN)) {
    if (token === ";") statements.push("");
    else statements[statements.length - 1] += /^(?:--|\/\*)/.test(token) ? " " : token;
  }
  return statements.map((statement) => statement.trim()).filter(Boolean);
}
