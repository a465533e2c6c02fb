/** The library's objects that are passed back to it as options. They load no engine, so checking options is quick. */

import type { ModelContents, StoredDatabase } from "../io/model-file.js";
import type { PrivacyStatement } from "../privacy/statement.js";
import type { TableModel } from "../synthesizer/table-model.js";
import type { Custom } from "../synthesizer/where.js";

/** What a `Model` holds. */
export abstract class FittedModel {
  /** @internal */
  constructor(
    /** @internal */ readonly tables: ModelContents["tables"],
    /** @internal */ readonly database?: StoredDatabase,
    /** @internal */ readonly histories?: ModelContents["histories"],
    /** The guarantee of a model that was fitted with `epsilon`. */
    readonly privacy?: PrivacyStatement,
    /** @internal */ readonly fittedWith?: ModelContents["fittedWith"],
  ) {}

  abstract save(path: string): Promise<void>;
}

/** A trained condition, for the `controllers` option of the model that made it. */
export class Controller {
  /** @internal */
  constructor(
    /** @internal */ readonly model: TableModel,
    /** @internal */ readonly custom: Custom,
  ) {}
}
