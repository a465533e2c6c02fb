const MIGRATION_TABLES = [
  "(?:schema|data|django|prisma|knex|drizzle|sqlx|seaql|gorp|mikro_orm|doctrine|kysely)_migration(?:s|_versions)?(?:_lock)?",
  "(?:alembic|goose_db)_version",
  "flyway_schema_history",
  "ar_internal_metadata",
  "typeorm_metadata",
  "efmigrationshistory",
  "databasechangelog(?:lock)?",
  "sequelizemeta",
  "pgmigrations",
];
const MIGRATION_TABLE = new RegExp(`(?:^|[._])(?:${MIGRATION_TABLES.join("|")})$`, "i");

/** Names that data may have too, each with the columns that a tool gives it: TypeORM, Laravel and Knex; older Flyway. */
const BY_COLUMNS: readonly (readonly [RegExp, RegExp])[] = [
  [/(?:^|\.)migrations$/i, /^(?:id,name,timestamp|batch,id,migration|batch,id,migration_time,name)$/],
  [/(?:^|\.)schema_version$/i, /^checksum,.*installed_rank,script,/],
];

/** Whether a table is a migration tool's history. It must be copied: with fake rows an application would not start. */
export function recordsMigrations(table: string, columns: readonly string[] = []): boolean {
  const listed = columns
    .map((name) => name.toLowerCase())
    .sort()
    .join();
  return MIGRATION_TABLE.test(table) || BY_COLUMNS.some(([name, own]) => name.test(table) && own.test(listed));
}

/** Whether a table is one that Django fills from an application's models as it migrates, and looks rows up in by name. */
export function describesModels(table: string): boolean {
  return /(?:^|\.)(?:django_content_type|auth_permission)$/.test(table);
}
