import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ForeignKeyInspection, TableInspection } from "../../../../api/inspection.js";
import { type DeclaredKey, writeForeignKeys } from "../../../../schema/foreign-keys.js";
import { Button } from "../../components/button.js";
import { CheckField, SelectField } from "../../components/field.js";
import { TablePicker } from "../../components/table-picker.js";
import { correctionsIn, correctTables } from "../../corrections.js";
import { amountOf } from "../../format.js";
import { isBusy, source } from "../../store.js";
import { ProblemAt } from "./change-status.js";
import { ColumnPicker } from "./column-picker.js";
import { KeysDiagram } from "./diagram.js";

const PLACE = "keys";

interface KeysProps {
  tables: readonly TableInspection[];
  table: TableInspection;
}

/**
 * Declares the keys of every table, with those of one changed. Declaring some alone would make the library stop
 * inferring the others, as soon as each table has a correction.
 */
function declareKeys(
  { tables, table }: KeysProps,
  change: { primaryKey?: string[]; foreignKeys?: DeclaredKey[] },
): void {
  correctTables(PLACE, () =>
    tables.map((each) => {
      const { primaryKey, foreignKeys = [] } = each === table ? { ...each, ...change } : each;
      return [
        each.name,
        { primaryKey: primaryKey?.length ? primaryKey : undefined, foreignKeys: writeForeignKeys(foreignKeys) },
      ];
    }),
  );
}

function describeKey({ inferred, oneToOne, type, orphans }: ForeignKeyInspection): string {
  return [
    oneToOne ? "One to one" : "Many to one",
    inferred && "guessed from names and values",
    type !== undefined && `where the type is ${type}`,
    orphans && `${amountOf(orphans, "row")} without a parent`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function KeyEditor(props: KeysProps): VNode {
  const { tables, table } = props;
  const { primaryKey = [], foreignKeys = [] } = table;
  const names = table.columns.map(({ name }) => name);
  const [columns, setColumns] = useState<string[]>([]);
  const [references, setReferences] = useState((tables.find((each) => each !== table) ?? table).name);
  const isEditable = !source.value?.isModel;
  // A change starts from the keys that are shown, so it waits for the one before it.
  const change = (keys: Parameters<typeof declareKeys>[1]): void => {
    if (!isBusy(source.value)) declareKeys(props, keys);
  };
  const add = (event: Event): void => {
    event.preventDefault();
    change({ foreignKeys: [...foreignKeys, { columns, references }] });
  };
  const isDeclared = foreignKeys.some((key) => key.references === references && `${key.columns}` === `${columns}`);
  const isChanged = [...correctionsIn(source.value?.options).values()].some((own) => own.foreignKeys);
  const reset = (): void =>
    correctTables(PLACE, (all) =>
      [...all.keys()].map((name) => [name, { primaryKey: undefined, foreignKeys: undefined }]),
    );
  return (
    <section class="card stack">
      <div class="row apart">
        <h2>Keys of {table.name}</h2>
        {isChanged && (
          <Button look="quiet" onClick={reset}>
            Reset all keys
          </Button>
        )}
      </div>
      {isEditable && (
        <ColumnPicker
          label="Primary key"
          names={names}
          value={primaryKey}
          onChange={(key) => change({ primaryKey: key })}
        />
      )}
      {foreignKeys.length === 0 && <p class="faint">It refers to no other table.</p>}
      {foreignKeys.length > 0 && (
        <ul class="items">
          {foreignKeys.map((key, i) => (
            <li key={i}>
              <div>
                <b>{key.columns.join(", ")}</b> refers to <b>{key.references}</b>{" "}
                {(key.orphans ?? 0) > table.rows / 2 && <span class="badge warn">Most rows match no parent</span>}
                <p class="aside">{describeKey(key)}</p>
              </div>
              {isEditable && (
                <Button
                  look="quiet"
                  aria-label={`Remove the key ${key.columns.join(", ")} to ${key.references}`}
                  onClick={() => change({ foreignKeys: foreignKeys.toSpliced(i, 1) })}
                >
                  Remove
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      {isEditable && (
        <form class="row bottom" onSubmit={add}>
          <ColumnPicker label="New foreign key" names={names} value={columns} onChange={setColumns} />
          <SelectField
            label="Refers to"
            options={tables.map(({ name }) => name)}
            value={references}
            onChange={setReferences}
          />
          <Button type="submit" disabled={columns.length === 0 || isDeclared}>
            Add the key
          </Button>
        </form>
      )}
      <ProblemAt place={PLACE} />
    </section>
  );
}

/** A diagram of more tables is too large to take in, so it starts with the chosen table's neighbours. */
const MOST_DRAWN = 15;

const refersTo = (child: TableInspection, parent: TableInspection): boolean =>
  child.foreignKeys?.some(({ references }) => references === parent.name) ?? false;

export function TablesAndKeys({ onChoose, ...props }: KeysProps & { onChoose: (table: string) => void }): VNode {
  const { tables, table } = props;
  const [showsAll, setShowsAll] = useState(tables.length <= MOST_DRAWN);
  const drawn = useMemo(
    () => tables.filter((each) => showsAll || each === table || refersTo(each, table) || refersTo(table, each)),
    [tables, showsAll || table],
  );
  return (
    <>
      {tables.length > MOST_DRAWN && (
        <div class="row">
          <TablePicker tables={tables} value={table.name} onChange={onChoose} />
          <CheckField
            label="Show all tables, not only its parents and children"
            value={showsAll}
            onChange={setShowsAll}
          />
        </div>
      )}
      <div class="stack tight">
        <KeysDiagram tables={drawn} chosen={table.name} onChoose={onChoose} />
        <p class="aside">
          Arrows lead from a parent to its children, and a dashed one is a guess. # marks a primary key, and ← a foreign
          key. Choose a table to see its keys below.
        </p>
      </div>
      <KeyEditor key={table.name} {...props} />
    </>
  );
}
