/** A config also holds options of `fit`. Sampling cannot apply those, so it refuses a model that protects less than they ask. */

import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quotePath } from "../../base/text.js";
import type { ModelContents } from "../../io/model-file.js";
import { DEFAULT_MIN_COUNT } from "../../pii/sensitive.js";
import type { Cell } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isFaked } from "../../table/typed.js";
import { configuredOptions } from "../options/config.js";
import type { ParsedOptions, Settings } from "../options/parse.js";
import { readSchema } from "./declarations.js";
import { checkGuarantee } from "./train-private.js";

/** A model that remembers the options which kept rare values out of it. */
export function withFitOptions<Model extends ModelContents>(
  model: Model,
  { hideRare, minCount }: Settings<"profile">,
): Model {
  return (hideRare ?? minCount) === undefined ? model : { ...model, fittedWith: { hideRare, minCount } };
}

const hidesValues = (schema: Partial<ColumnSchema>): boolean => schema.type === "ignore" || isFaked(schema);

/** Whether a fitted column replaces its real values as a schema asks. */
function isReplacedAsAsked(fitted: ColumnSchema, declared: Partial<ColumnSchema>): boolean {
  if (fitted.type === "id" || fitted.type === "ignore" || fitted.value !== undefined) return true;
  if (declared.fake) return fitted.fake === declared.fake;
  return !hidesValues(declared) || (declared.type === "text" && hidesValues(fitted));
}

/** Returns the options of a sample, with the values that its config's schema fixes. */
export async function matchConfig(
  model: ModelContents,
  config: string | undefined,
  options: ParsedOptions,
  run: Run,
): Promise<ParsedOptions> {
  if (config === undefined) return options;
  const asked: Partial<ParsedOptions> = configuredOptions(config, "fit", [
    "epsilon",
    "delta",
    "hideRare",
    "minCount",
    "keep",
    "schema",
  ]);
  const refuse = (what: string): never => {
    throw invalidOption(
      `the config ${quotePath(config)} ${what}, and the model was not fitted so; run fit with this config again`,
    );
  };
  checkGuarantee(model, asked);
  const { hideRare = 0, minCount = Math.max(hideRare, DEFAULT_MIN_COUNT) } = model.fittedWith ?? {};
  if ((asked.hideRare ?? 0) > hideRare) refuse(`has "hideRare": ${asked.hideRare}`);
  if ((asked.minCount ?? 0) > minCount) refuse(`has "minCount": ${asked.minCount}`);
  const kept = model.database?.tables.find(({ spec }) => spec.kept);
  if (asked.keep === false && kept) refuse(`has "keep": false, which leaves no real rows in ${quote(kept.spec.name)}`);

  const declarations = await readSchema(asked.schema, run);
  const values: Record<string, Cell> = {};
  for (const { spec } of model.database?.tables ?? model.tables) {
    const isAlone = !model.database && declarations.size === 1;
    const own = isAlone ? [...declarations.values()][0] : declarations.get(spec.name);
    for (const { name, schema } of spec.columns) {
      const declared = own?.columns?.get(name) ?? {};
      const path = model.database ? `${spec.name}.${name}` : name;
      if (declared.value !== undefined) {
        if (declared.value !== schema.value) values[path] = declared.value;
      } else if (!isReplacedAsAsked(schema, declared)) refuse(`replaces the values of ${quote(path)}`);
    }
  }
  return Object.keys(values).length > 0 ? { ...options, set: [values, options.set ?? []].flat() } : options;
}
