/** The part of sql.js that is used. The package ships no types. */
declare module "sql.js" {
  interface Statement {
    step(): boolean;
    getAsObject(
      parameters: null,
      options: { useBigInt: true },
    ): Record<string, string | number | bigint | Uint8Array | null>;
    free(): void;
  }
  interface Database {
    prepare(sql: string, parameters?: string[]): Statement;
    create_function(name: string, body: (value: unknown) => number): void;
    close(): void;
  }
  export default function initialize(): Promise<{ Database: new (bytes: Uint8Array) => Database }>;
}
