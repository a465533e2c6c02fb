/** Runs a dump's statements in an embedded PostgreSQL, in which nobody is a superuser by then. */
import { pipeline } from "node:stream/promises";
import pg from "pg";
import streams from "pg-copy-streams";
import type { Run, Warning } from "../../../base/run.js";
import { quote } from "../../../base/text.js";
import { sqlName } from "../../../table/sql-quoting.js";
import { sqlErrorReason } from "../errors.js";
import { EMBEDDED_EXTENSIONS } from "../postgres/embedded.js";
import { type DumpFile, extensionIn } from "./file.js";
import { COPY_FROM_SCRIPT, type DumpPiece } from "./statements.js";

const startingWith = (...starts: string[]): RegExp =>
  new RegExp(`^(?:${starts.join("|").replaceAll(" ", String.raw`\s+`)})(?!\\w)`, "is");

/** Keywords and names, so that what follows is no part of a string or a name. */
const NO_STRING = `(?:"[^"]*"|[^'"])*`;

/** Statements about owners, rights, storage, replication and other things that no catalogue here describes. */
const SKIPPED = startingWith(
  "GRANT|REVOKE|COMMENT|SECURITY LABEL|ALTER DEFAULT PRIVILEGES|ANALYZE|VACUUM|REFRESH|RESET|BEGIN|START|COMMIT|END",
  "(?:CREATE|ALTER|DROP) (?:DATABASE|ROLE|USER|GROUP|TABLESPACE|EXTENSION|PUBLICATION|SUBSCRIPTION|EVENT TRIGGER)",
  "(?:CREATE|ALTER|DROP) (?:SERVER|FOREIGN DATA WRAPPER|STATISTICS|(?:OR REPLACE )?(?:PROCEDURAL )?LANGUAGE)",
  "DROP SCHEMA|(?:CREATE|ALTER) PROCEDURE",
  String.raw`ALTER ${NO_STRING}\sOWNER TO (?:"[^"]+"|\w+)\s*$`,
  String.raw`ALTER TABLE ${NO_STRING}\s(?:ROW LEVEL SECURITY|(?:DIS|EN)ABLE TRIGGER ALL|SET COMPRESSION \w+)\s*$`,
  String.raw`SET(?! (?:search_path|standard_conforming_strings|check_function_bodies|xmloption|datestyle|time\s*zone)\b)`,
  String.raw`SELECT (?:\* FROM )?pg_catalog\.(?:setval|lo_\w+|lowrite|pg_restore_\w+)`,
);
/** With `--clean`, a dump first drops what an empty database does not have. */
const MAY_FAIL = startingWith("DROP", String.raw`ALTER TABLE ${NO_STRING}\sDROP`, "CREATE SCHEMA");
/** Objects that hold no rows and constrain none. */
const OPTIONAL = startingWith(
  "(?:CREATE|ALTER) (?:OR REPLACE )?(?:FUNCTION|AGGREGATE|(?:MATERIALIZED )?VIEW|(?:CONSTRAINT )?TRIGGER|RULE|POLICY)",
  "(?:CREATE|ALTER) (?:INDEX|OPERATOR|CAST|COLLATION|TEXT SEARCH|FOREIGN TABLE|ACCESS METHOD)",
  String.raw`ALTER TABLE ${NO_STRING}\s(?:CLUSTER ON|REPLICA IDENTITY|(?:DIS|EN)ABLE (?:ALWAYS |REPLICA )?(?:TRIGGER|RULE))`,
);
const INSERT = /^INSERT\s/i;
/** PostGIS's own tables. */
const EXTENSION_ROWS =
  /^(?:COPY|INSERT INTO) (?:\S+\.spatial_ref_sys|topology\.(?:topology|layer)|tiger\.(?:geocode_settings|pagc_\w+)) /;
const INSERTS_CHARACTERS = 2 ** 20;

/** The types of common extensions that PGlite lacks. Their values are held as text, as they are read from a server. */
const MISSING_TYPES = new Map([
  ["vector", ["vector", "halfvec", "sparsevec"]],
  ["postgis", ["geometry", "geography"]],
]);

function textType(schema: string, name: string): string {
  const type = `${schema}.${name}`;
  return `CREATE TYPE ${type};
    CREATE FUNCTION pg_catalog.${name}_in(cstring) RETURNS ${type} LANGUAGE internal STRICT IMMUTABLE AS 'textin';
    CREATE FUNCTION pg_catalog.${name}_out(${type}) RETURNS cstring LANGUAGE internal STRICT IMMUTABLE AS 'textout';
    CREATE TYPE ${type} (INPUT = pg_catalog.${name}_in, OUTPUT = pg_catalog.${name}_out, LIKE = text,
      TYPMOD_IN = varchartypmodin, TYPMOD_OUT = varchartypmodout)`;
}

/** What a statement may name that the embedded database lacks: how the error shows that, and the part to leave out. */
const DISPENSABLE: readonly (readonly [RegExp, RegExp, string])[] = [
  [/^collation .* does not exist/, / COLLATE (?:(?:"[^"]+"|\w+)\.)?(?:"[^"]+"|\w+)/g, "its collations"],
  [
    /type modifier|invalid input syntax for type integer/,
    /(?<=\.geo(?:metry|graphy))\([\w, ]+\)/g,
    "its geometries' kinds",
  ],
];

/** The server's refusal of a statement. Any other error is thrown. */
async function refusalOf(work: Promise<unknown>): Promise<pg.DatabaseError | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof pg.DatabaseError) return error;
    throw error;
  }
}

class Restorer {
  readonly warnings: Warning[] = [];
  #hasPostgis = false;
  #copy?: DumpPiece;
  #inserts: DumpPiece[] = [];
  #insertsLength = 0;

  constructor(
    private readonly client: pg.Client,
    private readonly file: DumpFile,
  ) {}

  #fail(line: number, error: pg.DatabaseError): never {
    // What follows a colon is a value, which may be personal.
    const reason = sqlErrorReason(error).replace(/: ".*"(?= in column|$)/, "");
    throw this.file.refuse(`the statement in line ${line} fails in the embedded PostgreSQL (${reason})`);
  }

  #warn({ text, line }: DumpPiece, outcome: string, error: pg.DatabaseError): void {
    const statement = `${quote(text.replace(/\s+/g, " "), 60)} in line ${line} of ${this.file.description}`;
    this.warnings.push({
      code: "dump_statement_skipped",
      message: `${statement} ${outcome}: ${sqlErrorReason(error)}`,
    });
  }

  /** Extensions need a superuser, so they come first. No SQL of the dump runs before that role is gone. */
  async prepare(extensions: readonly string[]): Promise<void> {
    for (const { name, schema } of extensions.flatMap((sql) => extensionIn(sql) ?? [])) {
      this.#hasPostgis ||= name === "postgis";
      const types = MISSING_TYPES.get(name)?.map((type) => textType(schema, type)) ?? [];
      const own = `CREATE EXTENSION IF NOT EXISTS ${sqlName(name)} SCHEMA ${schema} CASCADE`;
      // A statement that needs an extension which is missing reports that.
      for (const sql of [`CREATE SCHEMA ${schema}`, ...(EMBEDDED_EXTENSIONS.includes(name) ? [own] : types)])
        await refusalOf(this.client.query(sql));
    }
    await this.client.query("UPDATE pg_authid SET rolsuper = false, rolcreaterole = false, rolcreatedb = false");
  }

  async #run(piece: DumpPiece): Promise<void> {
    const { text, line } = piece;
    const error = await refusalOf(this.client.query(text));
    if (!error || MAY_FAIL.test(text)) return;
    const [, part, what] = DISPENSABLE.find(([sign, part]) => sign.test(error.message) && text.search(part) >= 0) ?? [];
    if (part && !INSERT.test(text)) {
      this.#warn(piece, `is run without ${what}`, error);
      return this.#run({ ...piece, text: text.replace(part, "") });
    }
    if (!OPTIONAL.test(text)) this.#fail(line, error);
    this.#warn(piece, "is skipped", error);
  }

  /** Inserts go together, and again one by one to find the one that fails. */
  async flush(): Promise<void> {
    const inserts = this.#inserts;
    [this.#inserts, this.#insertsLength] = [[], 0];
    if (inserts.length === 0 || !(await refusalOf(this.client.query(inserts.map(({ text }) => text).join(";")))))
      return;
    for (const piece of inserts) await this.#run(piece);
  }

  async take(piece: DumpPiece): Promise<void> {
    const { kind, text, line } = piece;
    if (kind === "rows" && this.#copy && text !== "") {
      const copy = this.client.query(streams.from(this.#copy.text));
      const error = await refusalOf(pipeline([Buffer.from(text)], copy));
      if (error) this.#fail(this.#copy.line, error);
    }
    if (kind !== "statement") return;
    this.#copy = undefined;
    if (this.#hasPostgis && EXTENSION_ROWS.test(text)) return;
    if (INSERT.test(text)) {
      this.#inserts.push(piece);
      this.#insertsLength += text.length;
      return this.#insertsLength < INSERTS_CHARACTERS ? undefined : this.flush();
    }
    await this.flush();
    if (!COPY_FROM_SCRIPT.test(text)) return SKIPPED.test(text) ? undefined : this.#run(piece);
    const [, place] = /^COPY\s(.*)\sFROM\s+STDIN\s*$/is.exec(text) ?? [];
    if (place === undefined) throw this.file.refuse(`the COPY in line ${line} has options, which pg_dump never writes`);
    this.#copy = { ...piece, text: `COPY ${place} FROM STDIN` };
  }
}

/** Returns the warnings, since the database may be read by several jobs. */
export async function restoreDump(
  client: pg.Client,
  file: DumpFile,
  extensions: readonly string[],
  run: Run,
): Promise<Warning[]> {
  const restorer = new Restorer(client, file);
  await restorer.prepare(extensions);
  for await (const pieces of file.pieces()) {
    for (const piece of pieces) await restorer.take(piece);
    await run.pause();
  }
  await restorer.flush();
  await client.query("RESET ALL");
  return restorer.warnings;
}
