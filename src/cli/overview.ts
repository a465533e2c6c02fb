/** What `relddpm --help` prints. It imports nothing, so that it can be shown at once. */

export const PURPOSES = {
  synthesize: "learn a table or a database, and generate a new one: fit, then sample",
  fit: "learn a table or a database, and save the model",
  sample: "generate rows from a saved model",
  oversample: "fill every smaller class up to the largest with generated rows",
  impute: "fill the nulls of a table, and change nothing else",
  complete: "generate the missing rows of related tables",
  evaluate: "measure whether synthetic data is faithful, useful and free of copies",
  inspect: "show the columns, keys and rules of a table, a database or a model",
  ui: "do all of this in a page in your browser, which is served from this machine",
  worker: "do the work that sample and fit hand to a queue, until interrupted",
} as const;

export const OVERVIEW = `Usage: relddpm <command> [options]

Controllable synthetic tabular data from a diffusion model.

Commands:
${Object.entries(PURPOSES)
  .map(([name, purpose]) => `  ${name.padEnd(12)}${purpose}`)
  .join("\n")}

Options:
  -h, --help     show this, or after a command its arguments and options
  -V, --version  show the version
`;
