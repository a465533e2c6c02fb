/**
 * Chooses the fields that the denoiser draws with the row: those nearest the top, and of a list its first items. Each
 * gets a place in a flat row of cells. All other fields are drawn from their own distributions when the JSON is written.
 */

import { childRowOf, itemRowsOf, memberCellOf } from "../../pii/json/fields.js";
import type { JsonValue } from "../../pii/nested.js";
import type { Cell } from "../../table/column.js";
import type { Codec } from "../codec.js";
import { buildCodec } from "../codecs.js";
import type { JsonSpec } from "./spec.js";

/** These decide the width of a saved model's rows, and so must not change. */
const MOST_PARTS = 96;
const MOST_SLOTS = 1000;
const LEADING_ITEMS = 3;

/** One occurrence of a group in a cell, such as the second item of a list. */
export interface GroupSlot {
  readonly group: number;
  /** For each of the group's codecs, the place of its first column, unless the denoiser does not draw it. */
  readonly places: (number | undefined)[];
  /** By their group. Only the items of a list have several. */
  readonly children: Map<number, GroupSlot[]>;
}

export class JsonLayout {
  /** By group. */
  readonly codecs: readonly (readonly Codec[])[];
  readonly root: GroupSlot = { group: 0, places: [], children: new Map() };
  /** The codecs that the denoiser draws, in the order of their parts. */
  readonly drawn: { readonly group: number; readonly codec: Codec; readonly place: number }[] = [];
  readonly width: number;
  readonly #keys: readonly (readonly string[])[];

  constructor(readonly spec: JsonSpec) {
    this.codecs = spec.groups.map(({ codecs }) => codecs.map(buildCodec));
    this.#keys = spec.groups.map(({ members }) => members.map(({ key }) => key));
    const queue = [this.root];
    let [width, parts] = [0, 0];
    for (const { group, places, children } of queue) {
      for (const [i, codec] of this.codecs[group].entries()) {
        if (codec.parts.length === 0 || parts + codec.parts.length > MOST_PARTS) continue;
        this.drawn.push({ group, codec, place: width });
        places[i] = width;
        width += codec.columns.length;
        parts += codec.parts.length;
      }
      const addSlots = (child: number, count: number): void => {
        const length = Math.min(count, MOST_SLOTS - queue.length);
        const slots = Array.from({ length }, (): GroupSlot => ({ group: child, places: [], children: new Map() }));
        children.set(child, slots);
        queue.push(...slots);
      };
      for (const { group: child, items } of spec.groups[group].members.flatMap((member) => member.children)) {
        addSlots(child, 1);
        if (items) addSlots(items.group, Math.min(items.most, LEADING_ITEMS));
      }
    }
    this.width = width;
  }

  /** A value as a flat row. A field that it lacks is null. */
  flatten(value: JsonValue): Cell[] {
    const cells = new Array<Cell>(this.width).fill(null);
    const visit = (slot: GroupSlot | undefined, line: readonly (JsonValue | undefined)[]): void => {
      if (!slot) return;
      const { members } = this.spec.groups[slot.group];
      slot.places.forEach((place, i) => {
        for (const [j, at] of this.codecs[slot.group][i].columns.entries())
          cells[(place as number) + j] = memberCellOf(members[at], line[at]);
      });
      for (const [at, { children }] of members.entries()) {
        const own = line[at];
        const child = children.find(({ kind }) => kind === own?.kind);
        if (!own || !child) continue;
        visit(slot.children.get(child.group)?.[0], childRowOf(own, child, this.#keys[child.group]));
        const slots = (child.items && slot.children.get(child.items.group)) ?? [];
        for (const [i, item] of (slots.length > 0 ? itemRowsOf(own) : []).slice(0, slots.length).entries())
          visit(slots[i], item);
      }
    };
    visit(this.root, [value]);
    return cells;
  }
}
