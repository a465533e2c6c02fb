/** PostgreSQL servers. */
import type { Run } from "../../../base/run.js";
import { quotePath } from "../../../base/text.js";
import { withCleanup } from "../../errors.js";
import type { Engine, SqlSource, SqlTarget } from "../engine.js";
import type { SqlType } from "../types.js";
import { connectPostgres, schemaOfUrl } from "./connect.js";
import { postgresSource, SNAPSHOT } from "./source.js";
import { PostgresTarget } from "./target.js";

async function openSource(url: string, run: Run): Promise<SqlSource> {
  return postgresSource(await connectPostgres(url, SNAPSHOT), run, schemaOfUrl(url));
}

async function openTarget(url: string, inputs: readonly string[], run: Run): Promise<SqlTarget> {
  const target = new PostgresTarget(await connectPostgres(url, "READ WRITE"), quotePath(url), run);
  const close = (): Promise<void> => target.close();
  return withCleanup(close, async () => {
    const schema = schemaOfUrl(url);
    await target.prepare(inputs);
    if (schema !== undefined) await target.useSchema(schema);
    return target;
  });
}

const NAMES: Partial<Record<SqlType["base"], string>> = {
  float: "double precision",
  json: "jsonb",
  bytes: "bytea",
  address: "inet",
};

function typeName(type: SqlType): string | undefined {
  const { base, size, list } = type;
  if (list) return `${typeName({ ...type, list: false }) ?? "text"}[]`;
  if (size.length > 0) return `${base === "text" ? "varchar" : "numeric"}(${size})`;
  return base === "enum" || base === "other" ? undefined : (NAMES[base] ?? base);
}

export const POSTGRES: Engine = {
  name: "PostgreSQL",
  hasSchemas: true,
  generatedSuffix: " STORED",
  addsForeignKeysLast: true,
  typeName,
  async autoIncrement({ identity = "BY DEFAULT", numbering }) {
    const { start, increment, least, most } = numbering ?? {};
    const options = ` (START WITH ${start} INCREMENT BY ${increment} MINVALUE ${least} MAXVALUE ${most})`;
    return `GENERATED ${identity} AS IDENTITY${numbering ? options : ""}`;
  },
  openSource,
  openTarget,
};
