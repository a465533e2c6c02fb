// Writes what follows from src/api/options/definitions.ts: the options' doc comments, their tables in the docs,
// and the JSON Schema of a config file.
// Build first. With --check it only says, by its status, whether those files are current.
import { readFileSync, writeFileSync } from "node:fs";
import { flagOf, OPTIONS, optionsOf } from "../dist/api/options/definitions.js";
import { flagsOf } from "../dist/cli/flags.js";
import { PURPOSES } from "../dist/cli/overview.js";
import { configSchema } from "./config-schema.mjs";

// `ui` is no command of the library, and takes none of these options.
const COMMANDS = Object.keys(PURPOSES).filter((name) => name !== "ui");
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const code = (text) => `\`${text}\``;

function meaning({ help, default: standard, otherwise = standard }) {
  return sentence(help) + (otherwise === undefined ? "" : ` Default: ${otherwise}.`);
}

function docComments() {
  const members = Object.entries(OPTIONS).map(([name, option]) => {
    const variants = Object.entries(option.in ?? {})
      .filter(([, { help, otherwise }]) => help ?? otherwise)
      .map(([command, { help, otherwise }]) => `In ${code(command)}: ${help ?? `by default ${otherwise}`}.`);
    const lines = [meaning(option) + (option.negated && option.value ? ` False: ${option.negated}.` : ""), ...variants];
    const comment = lines.length === 1 ? ` ${lines[0]}` : `${lines.map((line) => `\n   * ${line}`).join("")}\n  `;
    return `  /**${comment} */\n  ${name}?: unknown;\n`;
  });
  return (
    "// Generated from definitions.ts by scripts/generate-options.mjs, since editors show only comments. Do not edit.\n" +
    `export interface DocumentedOptions {\n${members.join("")}}\n`
  );
}

function table(rows) {
  const widths = rows[0].map((_, i) => Math.max(...rows.map((row) => row[i].length)));
  const line = (cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |\n`;
  return [rows[0], widths.map((width) => "-".repeat(width)), ...rows.slice(1)].map(line).join("");
}

/** One row for each flag and each meaning that it has. */
function flagTable() {
  const order = [...Object.keys(OPTIONS).map(flagOf), "--json", "--quiet"];
  const rows = new Map();
  for (const command of COMMANDS) {
    for (const { flags, description, long } of flagsOf(command)) {
      const rank = order.indexOf(long.replace("--no-", "--"));
      const row = rows.get(flags + description) ?? { flags, description, rank, commands: [] };
      rows.set(flags + description, { ...row, commands: [...row.commands, command] });
    }
  }
  const list = (commands) => {
    const others = COMMANDS.filter((command) => !commands.includes(command));
    return others.length < commands.length - 3 ? `all but ${others.join(", ")}` : commands.join(", ");
  };
  const cells = [...rows.values()]
    .sort((a, b) => a.rank - b.rank)
    .map(({ flags, description, commands }) => [code(flags), list(commands), sentence(description).slice(0, -1)]);
  return table([["Option", "Commands", "Meaning"], ...cells]);
}

function libraryTable() {
  const own = Object.entries(OPTIONS).filter(([, { flag }]) => flag === "none");
  const list = (name) => COMMANDS.filter((command) => optionsOf(command).has(name));
  const cells = own.map(([name, { help }]) => [
    code(name),
    list(name).length === COMMANDS.length ? "all" : list(name).join(", "),
    sentence(help).slice(0, -1),
  ]);
  return table([["Option", "Commands", "Meaning"], ...cells]);
}

const between = (text) => (page) => page.replace(/(?<=<!-- generated -->\n).*?(?=<!-- end -->)/s, () => `\n${text}\n`);
const FILES = {
  "src/api/options/documented.ts": docComments,
  "config.schema.json": () => `${JSON.stringify(configSchema(meaning), null, 2)}\n`,
  "docs/commands.md": between(flagTable()),
  "docs/library.md": between(libraryTable()),
};

for (const [path, update] of Object.entries(FILES)) {
  const file = new URL(`../${path}`, import.meta.url);
  const text = readFileSync(file, "utf8");
  if (update(text) === text) continue;
  if (!process.argv.includes("--check")) writeFileSync(file, update(text));
  else {
    console.error(`${path} is out of date; build, and run node scripts/generate-options.mjs`);
    process.exitCode = 1;
  }
}
