import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { type Conditions, trainMatchController } from "../control/match.js";
import { type Fitted, fitTable } from "../model/fit.js";
import { generate, type Request, type Steering } from "../model/generate.js";
import type { Preset } from "../model/presets.js";
import { collect } from "../table/stream.js";
import type { Table } from "../table/table.js";
import type { Grouping } from "./affinity.js";
import { withoutKeys } from "./attributes.js";
import { revealExclusions } from "./exclusions.js";
import type { Relation } from "./relation.js";

export interface MakerSettings {
  readonly preset: Preset;
  readonly guidance: number;
  readonly steps?: number;
  /** The cap on each denoiser's training. */
  readonly seconds?: number;
  readonly key: RandomKey;
}

/** What related rows say about a table's rows so far, and then about the new ones. */
export interface Context {
  readonly conditions: Conditions;
  /** By their parents' columns. */
  readonly groupings?: readonly Grouping[];
}

/** Generates all but the keys of new rows. Each table's real rows are learned once, when they are first needed. */
export class RowMaker {
  readonly fitted = new Map<Relation, Fitted>();

  constructor(
    private readonly settings: MakerSettings,
    private readonly run: Run,
  ) {}

  async #fit(relation: Relation): Promise<Fitted> {
    const { name, real } = relation;
    const keys = [...real.columns.keys()].filter((position) => relation.isKey(position));
    const settings = { ...this.settings, name, keys, key: [...this.settings.key, name], phase: `learning ${name}` };
    const fitted = this.fitted.get(relation) ?? (await fitTable(withoutKeys(relation, real), settings, this.run));
    this.fitted.set(relation, fitted);
    return fitted;
  }

  async make(relation: Relation, count: number, describe: () => Context): Promise<Table> {
    const { preset, guidance } = this.settings;
    const { name, real, table } = relation;
    const { model } = await this.#fit(relation);
    const key = [...this.settings.key, name, table.rowCount];
    const steering: Steering[] = [];
    let reveal: Request["reveal"];
    if (guidance > 0 && !model.isConstant) {
      const { conditions, groupings = [] } = describe();
      const parts = model.encode(real.columns);
      const levelCounts = model.diffusion.layout.slots.map((slot) => (slot.kind === "code" ? slot.prior.length : 0));
      if (model.diffusion.takesKnownCells) reveal = revealExclusions(parts, levelCounts, groupings);
      const { controller } = await trainMatchController(
        model.diffusion,
        { data: { count: real.rowCount, parts }, conditions },
        preset.matchController,
        { steps: preset.matchSteps(model.spec.steps), stopEarly: true },
        { key: [...key, "controller"], phase: `training the controller of ${name}`, run: this.run },
      );
      steering.push({ controller, weight: guidance, describe: conditions.describe });
    }
    const caseOf = (row: number): number => table.rowCount + row;
    return collect(
      generate(
        model,
        { count, key, caseOf, steering, reveal, beside: table.columns, phase: `generating ${name}` },
        this.run,
      ),
    );
  }
}
