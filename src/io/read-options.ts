/** Overrides what is otherwise detected in a file. An option is ignored by formats that it does not concern. */
export interface ReadOptions {
  /** Whether the first row of a CSV file or sheet holds the column names. */
  header?: boolean;
  /** The character between the cells of a CSV file, or "tab". */
  separator?: string;
  /** The encoding of a CSV or JSON file, such as "utf-8", "windows-1252" or "shift_jis". */
  encoding?: string;
  /** How many lines stand above the table in a CSV file or sheet. */
  skipRows?: number;
  /** How many rows stand below the table, not counting empty ones. */
  skipFooter?: number;
  /** Takes a row whose cells are all empty for a row of nulls. Default: it is left out, with a warning. */
  keepEmptyRows?: boolean;
  /** The sheet of a workbook. Default: the only one that holds a table. */
  sheet?: string;
}
