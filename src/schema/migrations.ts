const MIGRATION_TABLES = [
  "(?:schema|django|prisma|knex|drizzle|sqlx|doctrine|kysely)_migration(?:s|_versions)?(?:_lock)?",
  "(?:alembic|goose_db)_version",
  "flyway_schema_history",
  "ar_internal_metadata",
  "efmigrationshistory",
  "databasechangelog(?:lock)?",
  "sequelizemeta",
];
const MIGRATION_TABLE = new RegExp(`(?:^|[._])(?:${MIGRATION_TABLES.join("|")})$`, "i");

/** Whether a table is a migration tool's history. It must be copied: with fake rows an application would not start. */
export function recordsMigrations(table: string): boolean {
  return MIGRATION_TABLE.test(table);
}
