const LEDGERS = [
  "(?:schema|django|prisma|knex|drizzle|sqlx|doctrine|kysely)_migration(?:s|_versions)?(?:_lock)?",
  "(?:alembic|goose_db)_version",
  "flyway_schema_history",
  "ar_internal_metadata",
  "efmigrationshistory",
  "databasechangelog(?:lock)?",
  "sequelizemeta",
];
const LEDGER = new RegExp(`(?:^|[._])(?:${LEDGERS.join("|")})$`, "i");

/** Whether a migration tool notes in this table what it has run. With made-up notes an application would not start. */
export function recordsMigrations(table: string): boolean {
  return LEDGER.test(table);
}
