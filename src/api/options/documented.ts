// Generated from definitions.ts by scripts/generate-options.mjs, since editors show only comments. Do not edit.
export interface DocumentedOptions {
  /** A JSON file of options, the data and its schema; flags win over it. */
  config?: unknown;
  /**
   * Where to write the result, whole or not at all, in the format of its extension; "-" is standard output.
   * In `fit`: where to write the model.
   * In `complete`: where to write the completed tables.
   * In `inspect`: write the full schema, as a start for corrections.
   */
  output?: unknown;
  /** Write a first file for --config. */
  writeConfig?: unknown;
  /** Write the TypeScript types of the generated tables. */
  types?: unknown;
  /** Replace the rows of database tables that already hold some. */
  replace?: unknown;
  /** The SQL of a .sql output: postgres, mysql or sqlite. Default: the source's. */
  dialect?: unknown;
  /**
   * Add a true/false column that marks generated rows.
   * In `impute`: add a true/false column that marks the rows in which something was filled.
   */
  mark?: unknown;
  /** Leave out the real rows. */
  onlyNew?: unknown;
  /** How many rows to generate. Default: as many as the input. */
  rows?: unknown;
  /** How many histories to generate, in place of a number of rows. */
  entities?: unknown;
  /** The number of rows as a multiple of the input's; TABLE=X scales one table and its descendants. */
  scale?: unknown;
  /** This value in every generated row, or null if it is empty or NULL; table.column in a database. */
  set?: unknown;
  /** The language of fake values, such as de or pt-BR. Default: inferred. */
  locale?: unknown;
  /** Generate only rows that meet this condition. */
  where?: unknown;
  /** Rows with some cells filled, or parent tables of a database. */
  given?: unknown;
  /** Real histories to carry on; the output holds their new rows. */
  continue?: unknown;
  /** With --continue, how many rows each history gets. */
  ahead?: unknown;
  /**
   * The column that holds the class.
   * In `synthesize`: with --epsilon, spend more of the budget on how this column depends on others.
   * In `fit`: with --epsilon, spend more of the budget on how this column depends on others.
   * In `evaluate`: with --holdout, train models to predict this column; table.column in a database.
   */
  label?: unknown;
  /**
   * The share of the rows that have a value.
   * In `oversample`: the share of the output that a class is to have.
   */
  share?: unknown;
  /** Custom conditions from `model.controller`, all of which the rows meet. */
  controllers?: unknown;
  /**
   * 0 ignores the condition, 1 is faithful to it, and above 1 rows are more typical of it.
   * In `oversample`: by default rows are chosen for a classifier.
   * In `complete`: by default the preset's.
   */
  guidance?: unknown;
  /** Generate a database or histories in self-contained chunks of about this many rows, one in memory at a time. Default: once to twice the real rows, from 10,000 to a million. */
  chunkRows?: unknown;
  /** Measure on held-out rows whether it helps, beside tuned classifiers without it. */
  compare?: unknown;
  /** The columns to fill. Default: all. */
  columns?: unknown;
  /** Give the mean or commonest of several draws. */
  bestGuess?: unknown;
  /** Write this many imputations or continuations, one below the other and numbered in an added column. */
  draws?: unknown;
  /** The rows that each parent should have: a number, or a column of the parent. */
  expect?: unknown;
  /** The tables that may get new rows, separated by commas. Default: all. */
  only?: unknown;
  /** Say what is missing, and generate and write nothing. */
  dryRun?: unknown;
  /** Real rows that were not learned from; every figure then stands beside theirs. */
  holdout?: unknown;
  /** What was completed, for the reduction of bias and of query errors. */
  incomplete?: unknown;
  /** Aggregate queries, as SQL or JSON. Default: 500 random ones with --incomplete. */
  queries?: unknown;
  /** Write a report, as one page that opens offline. */
  html?: unknown;
  /** Set some people aside, evaluate and attack the output against them, and write the page. */
  report?: unknown;
  /** Corrections to the inferred column types and keys, or SDV's metadata. */
  schema?: unknown;
  /** The tables of a database to read. Default: all. */
  table?: unknown;
  /** The sheet of a workbook. Default: the only one with a table. */
  sheet?: unknown;
  /** The first row holds the column names. Default: detected. */
  header?: unknown;
  /** What stands between cells, or "tab". Default: detected. */
  separator?: unknown;
  /** The encoding of a text file, as in windows-1252. Default: detected. */
  encoding?: unknown;
  /** Lines above the table. Default: a title is detected. */
  skipRows?: unknown;
  /** Rows below the table. Default: a row of totals is detected. */
  skipFooter?: unknown;
  /** Read a row with no value at all as nulls, rather than leave it out. */
  keepEmptyRows?: unknown;
  /** Rows that agree in these columns are one history; table.column in a database. Default: inferred. */
  entity?: unknown;
  /** The number, date or time that orders a history; table.column in a database. Default: inferred. */
  order?: unknown;
  /**
   * Infer which tables hold histories, and draw them as such. Default: true.
   * In `impute`: fill an entity's constant cells alike.
   */
  histories?: unknown;
  /** In text of many different values, fake those that fewer people have; for categories and extremes see --hide-rare. Default: 5. */
  minCount?: unknown;
  /** Before training, merge the categories and cap the extremes that fewer people have than this. */
  hideRare?: unknown;
  /** Refuse a column that may be sensitive unless the schema gives its type. */
  strict?: unknown;
  /**
   * Make the model differentially private; 1 is strong, and 10 is weak.
   * In `oversample`: is refused, since this command writes real rows.
   * In `impute`: is refused, since this command writes real rows.
   * In `complete`: is refused, since this command writes real rows.
   */
  epsilon?: unknown;
  /** With --epsilon, the chance that its bound does not hold; at most 1 / rows. Default: 1e-6, or less for a large table. */
  delta?: unknown;
  /** With --epsilon, the most rows of one person that are learned from. Default: chosen privately. */
  maxRowsPerEntity?: unknown;
  /**
   * Tables of a database to copy as they are, beside its small lookup tables. False: generate the lookup tables too.
   * In `evaluate`: tables that were copied on purpose, beside small lookup tables.
   */
  keep?: unknown;
  /** Must hold in every generated row; as in a SQL CHECK, null passes. */
  rule?: unknown;
  /** Keep the rules that are found in the real rows. Default: true. */
  findRules?: unknown;
  /** Learn a table of over twice this many rows from about this many. Default: 100,000, or fewer if it is wide. */
  trainRows?: unknown;
  /** Of a SQL database with over twice this many rows, read a sample of about this many. Default: 500,000 of over 2 million, or fewer if it is wide. */
  readRows?: unknown;
  /**
   * Reuse a fitted model, and train controllers only.
   * In `evaluate`: with --holdout, also attack the model that made the synthetic data.
   */
  model?: unknown;
  /** The training budget: fast, default, best, or paper for the paper's own configuration. Default: default. */
  preset?: unknown;
  /** Short for a few distilled steps, or long for the denoiser's own, which are slower and a little more faithful. Default: auto, which is short where that pays. */
  sampler?: unknown;
  /** Train for exactly this many steps, with no early stop. Default: a budget that grows with the table. */
  steps?: unknown;
  /** Cap the training time, in seconds or as in 90s, 5m or 1h. */
  maxTime?: unknown;
  /** Go on from the checkpoint that an unfinished fit left beside the model. */
  resume?: unknown;
  /** Generate only part I of N of the result, counted from 1; needs --seed. */
  shard?: unknown;
  /**
   * Hand the work to the workers on this Redis server, as in redis://host:6379.
   * In `worker`: the Redis server to take work from, as in redis://host:6379.
   */
  queue?: unknown;
  /**
   * The folder shared with the workers, if its path differs on their machines.
   * In `worker`: the shared folder, outside which nothing is served.
   */
  folder?: unknown;
  /** Give up when Redis is out of reach for so long. Default: 30s. */
  queueTimeout?: unknown;
  /** With --queue, how many parts to write. Default: by the number of rows, or one for each chunk of a database. */
  parts?: unknown;
  /** A job goes to another worker after this one is silent for so long. Default: 30s. */
  stallTime?: unknown;
  /** The same seed, input, options and machine give the same result. Default: a fresh one, which is reported. */
  seed?: unknown;
  /** Where the engine runs: cpu, webgpu, cuda, or auto for the CPU unless the GPU is clearly faster. Default: auto. */
  device?: unknown;
  /** Threads of the engine. Default: all cores. */
  threads?: unknown;
  /** Stops the job, which then rejects with the code "aborted". */
  signal?: unknown;
  /** Told at every step how far the current phase has come. */
  onProgress?: unknown;
  /** Told about input that is legal but suspicious. */
  onWarning?: unknown;
  /** Told at the end what was done: the object that the command line prints with --json. */
  onSummary?: unknown;
  /** Told what is missing, before any training. */
  onFindings?: unknown;
  /** Told when the worker is ready, and of each job that it finishes; those that fail go to `onWarning`. */
  onStatus?: unknown;
}
