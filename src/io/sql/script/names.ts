/** The names of SQL scripts, and of their dialects. */

/** The engine of each value of `--dialect`. */
export const DIALECT_ENGINES = { postgres: "PostgreSQL", mysql: "MySQL", sqlite: "SQLite" } as const;
export type DialectName = keyof typeof DIALECT_ENGINES;

/** Whether a path names a script that can be written. */
export const namesScript = (path: string): boolean => !path.includes("://") && /\.sql(?:\.gz)?$/i.test(path);

/** Whether a path has a name that dumps are given, plain or not. */
export const namesDump = (path: string): boolean =>
  !path.includes("://") && /\.(?:p?g?sql|(?:pg_?)?dump|backup)(?:\.gz)?$/i.test(path);
