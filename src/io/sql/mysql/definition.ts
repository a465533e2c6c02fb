/**
 * Parses SHOW CREATE TABLE. `information_schema` will not do: MariaDB hides constraints there from a user who may only
 * read, and the two servers spell defaults and checks differently.
 */
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { ACTIONS, type SqlColumn, type SqlForeignKey, type SqlTable } from "../catalogue.js";
import { indexOnFormulas } from "../formula-keys.js";
import { is, print, type SqlToken, splitAtCommas, tokenize } from "../tokens.js";

const ESCAPES: Readonly<Record<string, string>> = {
  0: "\0",
  b: "\b",
  n: "\n",
  r: "\r",
  t: "\t",
  Z: "\x1a",
  "%": "\\%",
  _: "\\_",
};
const PIECES =
  /`(?:[^`]|``)*`|"(?:[^"]|"")*"|(?:\b_[a-z\d]+ ?)?'((?:[^'\\]|''|\\.)*)'|\/\*M?!\d*|\/\*.*?\*\/|\*\/|\bb'([01]+)'/gs;

/** Respells names, strings and bits as standard SQL, and opens the comments that hold clauses of newer versions. */
export function standardSql(sql: string): string {
  return sql.replace(PIECES, (whole, text?: string, bits?: string) => {
    if (bits !== undefined) return `${BigInt(`0b${bits}`)}`;
    if (text === undefined)
      return whole[0] === "`" ? sqlName(whole.slice(1, -1).replaceAll("``", "`")) : whole[0] === '"' ? whole : " ";
    const plain = text.replace(/''|\\(.)/gs, (_, letter = "'") =>
      Object.hasOwn(ESCAPES, letter) ? ESCAPES[letter] : letter,
    );
    // Only the default of a binary column holds a NUL.
    return plain.includes("\0") ? `X'${Buffer.from(plain).toString("hex")}'` : sqlString(plain);
  });
}

/** MySQL prints the operator REGEXP as a call that MariaDB lacks. */
function withRegexpOperators(tokens: readonly SqlToken[]): SqlToken[] {
  const isCall = (at: number): boolean =>
    is(tokens[at], "REGEXP_LIKE") && splitAtCommas(tokens[at + 1]?.items ?? []).length === 2;
  return tokens.flatMap((token, i): SqlToken[] => {
    if (!token.items) return isCall(i) ? [] : [token];
    const items = withRegexpOperators(token.items);
    return [
      {
        ...token,
        items: items.map((item) => (isCall(i - 1) && is(item, ",") ? { kind: "word", text: "regexp" } : item)),
      },
    ];
  });
}

const after = (tokens: readonly SqlToken[], keyword: string): SqlToken[] => {
  const at = tokens.findIndex((token) => is(token, keyword));
  return at < 0 ? [] : tokens.slice(at + 1);
};
const firstGroup = (tokens: readonly SqlToken[]): readonly SqlToken[] => tokens.find(({ items }) => items)?.items ?? [];
const namesIn = (tokens: readonly SqlToken[]): string[] => splitAtCommas(tokens).map(([name]) => name.text);

const ATTRIBUTES =
  "NOT NULL ON COMMENT CHECK INVISIBLE AUTO_INCREMENT COLUMN_FORMAT STORAGE WITHOUT REF_SYSTEM_ID".split(" ");
const isText = (type: string): boolean => /^(?:\w*char|\w*text|enum|set)\b/i.test(type);

function readColumn([{ text: name }, ...rest]: SqlToken[], tableCollation?: string): SqlColumn {
  const end = rest.findIndex((token, i) => i > 0 && !is(token, "(", "UNSIGNED", "ZEROFILL"));
  const [system] = after(rest, "SRID");
  const type = print(end < 0 ? rest : rest.slice(0, end)) + (system ? ` srid ${system.text}` : "");
  const given = after(rest, "DEFAULT");
  const length = given.findIndex((token, i) => i > 0 && is(token, ...ATTRIBUTES));
  const value = length < 0 ? given : given.slice(0, length);
  const [clock, digits] = after(rest, "UPDATE");
  const formula = after(rest, "AS")[0]?.items;
  // MySQL names only the character set if the collation is that set's default.
  const [charset] = after(after(rest, "CHARACTER"), "SET");
  const inherited = charset ? `${charset.text}_general_ci` : tableCollation;
  return {
    name,
    type,
    notNull: rest.some((token, i) => is(token, "NOT") && is(rest[i + 1], "NULL")),
    collation: isText(type) ? (after(rest, "COLLATE")[0]?.text ?? inherited) : undefined,
    default: value.length === 0 || is(value[0], "NULL") ? undefined : print(value[0].items ?? value),
    onUpdate: clock && print(is(digits, "(") ? [clock, digits] : [clock]),
    generated: formula && print(formula),
    virtual: formula && rest.some((token) => is(token, "VIRTUAL")),
    invisible: rest.some((token) => is(token, "INVISIBLE")) || undefined,
    identity: rest.some((token) => is(token, "AUTO_INCREMENT")) ? "BY DEFAULT" : undefined,
  };
}

/** A table of another database is called `database.table`. */
function readForeignKey(name: string, tokens: readonly SqlToken[]): SqlForeignKey {
  const reference = after(tokens, "REFERENCES");
  const actionOn = (event: string): SqlForeignKey["onDelete"] =>
    ACTIONS.find((action) => print(after(reference, event)).startsWith(action));
  const parent = reference.slice(
    0,
    reference.findIndex(({ items }) => items),
  );
  return {
    name,
    columns: namesIn(firstGroup(tokens)),
    parent: parent.map(({ text }) => text).join(""),
    parentColumns: namesIn(firstGroup(reference)),
    onDelete: actionOn("DELETE"),
    onUpdate: actionOn("UPDATE"),
  };
}

function addKey(table: SqlTable, part: readonly SqlToken[]): void {
  const terms = firstGroup(part);
  const name = part.find(({ kind }) => kind === "name")?.text ?? "";
  const isPlain = splitAtCommas(terms).every((term) => term.length === 1 && term[0].kind === "name");
  if (is(part[0], "PRIMARY")) table.primaryKey = { columns: namesIn(terms) };
  else if (is(part[0], "UNIQUE") && isPlain) table.unique.push({ name, columns: namesIn(terms) });
  else {
    const kind = (["FULLTEXT", "SPATIAL"] as const).find((kind) => is(part[0], kind));
    table.indexes.push({ name, unique: is(part[0], "UNIQUE"), body: `(${print(terms)})`, kind });
  }
}

/** Invisible generated columns stand in for what other engines index directly, and are read as such indexes. */
function withoutColumns(table: SqlTable, hidden: readonly SqlColumn[]): SqlTable {
  const isPlain = ({ columns }: SqlTable["unique"][number]): boolean =>
    !hidden.some(({ name }) => columns.includes(name));
  const keys = table.unique
    .filter((key) => !isPlain(key))
    .map(({ name = "", columns }) => ({ name, unique: true, body: `(${columns.map(sqlName).join(", ")})` }));
  return {
    ...table,
    columns: table.columns.filter((column) => !hidden.includes(column)),
    unique: table.unique.filter(isPlain),
    indexes: [...table.indexes, ...keys].map((index) => ({
      ...index,
      body: indexOnFormulas(index.body, hidden, "MySQL"),
    })),
  };
}

/** Undefined if the text cannot be parsed. `collation` is the table's default. */
export function readDefinition(name: string, sql: string, collation?: string): SqlTable | undefined {
  const parts = splitAtCommas(firstGroup(withRegexpOperators(tokenize(standardSql(sql), "MySQL") ?? [])));
  const table: SqlTable = { name, columns: [], unique: [], checks: [], foreignKeys: [], indexes: [], collation };
  const hidden: SqlColumn[] = [];
  for (const part of parts.filter((part) => part.length > 0)) {
    const check = after(part, "CHECK")[0]?.items;
    if (part[0].kind === "name") {
      // The period of a system-versioned table is the server's to fill.
      if (is(after(part, "AS")[0], "ROW")) continue;
      const column = readColumn(part, collation);
      // MariaDB's JSON is text with this check.
      const isJson = column.type === "longtext" && print(check ?? []) === `json_valid(${sqlName(column.name)})`;
      table.columns.push(isJson ? Object.assign(column, { type: "json", collation: undefined }) : column);
      if (check && !isJson) table.checks.push({ sql: print(check) });
      if (column.generated && column.invisible) hidden.push(column);
    } else if (is(part[2], "FOREIGN")) table.foreignKeys.push(readForeignKey(part[1].text, part));
    else if (check && !is(part.at(-1), "ENFORCED")) table.checks.push({ name: part[1].text, sql: print(check) });
    else if (is(part[0], "KEY") || is(part[1], "KEY")) addKey(table, part);
  }
  return table.columns.length === 0 ? undefined : withoutColumns(table, hidden);
}
