/** A small application on TypeORM: its migration, its entities, and how it checks a password. */
import { scryptSync } from "node:crypto";
import {
  DataSource,
  EntitySchema,
  type MigrationInterface,
  type QueryRunner,
  Table,
  type TableColumnOptions,
} from "typeorm";

export interface Account {
  id: number;
  email: string;
  passwordHash: string;
  role: "admin" | "member";
  active: boolean;
  settings: { theme: string };
  createdAt: Date;
  deletedAt: Date | null;
  notes: Note[];
}

export interface Note {
  id: number;
  account: Account;
  title: string;
  stars: number;
}

const ID = { type: "int", unsigned: true, primary: true, generated: true } as const;

export const ACCOUNTS = new EntitySchema<Account>({
  name: "account",
  columns: {
    id: ID,
    email: { type: "varchar" },
    passwordHash: { type: "varchar" },
    role: { type: "enum", enum: ["admin", "member"], default: "member" },
    active: { type: Boolean, default: true },
    settings: { type: "json" },
    createdAt: { type: "datetime", precision: 6, createDate: true },
    deletedAt: { type: "datetime", precision: 6, deleteDate: true, nullable: true },
  },
  relations: { notes: { type: "one-to-many", target: "note", inverseSide: "account" } },
});

export const NOTES = new EntitySchema<Note>({
  name: "note",
  columns: { id: ID, title: { type: "varchar" }, stars: { type: "tinyint", unsigned: true } },
  relations: { account: { type: "many-to-one", target: "account", inverseSide: "notes" } },
});

class Start1700000000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const key = { type: "int", unsigned: true };
    const id: TableColumnOptions = {
      name: "id",
      ...key,
      isPrimary: true,
      isGenerated: true,
      generationStrategy: "increment",
    };
    const moment = { type: "datetime", precision: 6 };
    const accounts: TableColumnOptions[] = [
      id,
      { name: "email", type: "varchar", length: "120", isUnique: true },
      { name: "passwordHash", type: "varchar" },
      { name: "role", type: "enum", enum: ["admin", "member"], default: "'member'" },
      { name: "active", type: "boolean", default: true },
      { name: "settings", type: "json" },
      { name: "createdAt", ...moment, default: "CURRENT_TIMESTAMP(6)" },
      { name: "deletedAt", ...moment, isNullable: true },
    ];
    await runner.createTable(new Table({ name: "account", columns: accounts }));
    const columns = [
      id,
      { name: "accountId", ...key },
      { name: "title", type: "varchar" },
      { name: "stars", type: "tinyint", unsigned: true },
    ];
    const owner = {
      columnNames: ["accountId"],
      referencedTableName: "account",
      referencedColumnNames: ["id"],
      onDelete: "CASCADE",
    };
    await runner.createTable(new Table({ name: "note", columns, foreignKeys: [owner] }));
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const table of ["note", "account"]) await runner.dropTable(table);
  }
}

/** Connects, and runs the migrations that the database lacks. */
export function startApplication(url: string, type: "mariadb" | "mysql"): Promise<DataSource> {
  const parts = { entities: [ACCOUNTS, NOTES], migrations: [Start1700000000000] };
  return new DataSource({ type, url, ...parts, migrationsRun: true, timezone: "Z" }).initialize();
}

export function hashPassword(password: string, salt: string): string {
  return `scrypt$${salt}$${scryptSync(password, salt, 16, { N: 16 }).toString("hex")}`;
}

export async function logIn(application: DataSource, email: string, password: string): Promise<Account | undefined> {
  const account = await application
    .getRepository(ACCOUNTS)
    .findOne({ where: { email, active: true }, relations: { notes: true } });
  return account && hashPassword(password, account.passwordHash.split("$")[1]) === account.passwordHash
    ? account
    : undefined;
}
