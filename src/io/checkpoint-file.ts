/** The checkpoint file, as docs/formats.md describes it. */

import { lstat, rm } from "node:fs/promises";
import { z } from "zod";
import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import type { Snapshot } from "../base/run.js";
import { quotePath } from "../base/text.js";
import { privatizedShape } from "../privacy/privatized.js";
import { type ContainerFormat, decodeContainer, encodeContainer, hasSignature } from "./container.js";
import { describeOutput, findDestination } from "./destination.js";
import { writing } from "./errors.js";
import { openPendingFile, readWholeFile } from "./files.js";

export const CHECKPOINT_VERSION = 2;

const headerShape = z.strictObject({
  seed: z.int().min(0),
  /** Digests of the data, and of each option that shapes the model. */
  data: z.string(),
  options: z.record(z.string().regex(/^[a-zA-Z]{1,40}$/), z.string()),
  /** With `epsilon`: the result of the private stage. `data` is then the digest of what is public. */
  privatized: privatizedShape.optional(),
  trainings: z.array(
    z.strictObject({
      name: z.string(),
      facts: z.record(z.string(), z.union([z.number(), z.string()])),
      arrays: z.array(z.tuple([z.string(), z.int().min(0)])),
    }),
  ),
});

type Header = z.infer<typeof headerShape>;
export type CheckpointContents = Omit<Header, "trainings"> & {
  /** The versions have one layout, and differ in how their fits train. A fit keeps the version that it began with. */
  readonly version: number;
  readonly trainings: ReadonlyMap<string, Snapshot>;
};

const FORMAT: ContainerFormat<Header> = {
  signature: "RELDDPMC",
  version: CHECKPOINT_VERSION,
  header: headerShape,
  floats: ({ trainings }) => sum(trainings.flatMap(({ arrays }) => arrays.map(([, length]) => length))),
};

/** The path of an output's checkpoint. Undefined if the output is a pipe or a device. */
export async function checkpointPathOf(output: string): Promise<string | undefined> {
  const { kind } = await writing(describeOutput(output), () => findDestination(output, []));
  return kind === "file" ? `${output}.checkpoint` : undefined;
}

/** Whether the path is free, holds a checkpoint, or holds some other file. */
export async function findCheckpoint(path: string): Promise<"nothing" | "checkpoint" | "other"> {
  if (!(await lstat(path).catch(() => undefined))) return "nothing";
  return (await hasSignature(path, FORMAT.signature)) ? "checkpoint" : "other";
}

export function refuseCheckpoint(path: string, cause: string, remedy = ""): RelddpmError {
  return new RelddpmError(
    "invalid_checkpoint",
    `the checkpoint ${quotePath(path)} ${cause}; ${remedy && `${remedy}, or `}leave out --resume to start afresh`,
  );
}

export async function readCheckpoint(path: string): Promise<CheckpointContents> {
  const { version, header, next } = decodeContainer(FORMAT, await readWholeFile(path, "checkpoint"), {
    foreign: (cause) => refuseCheckpoint(path, cause),
    newer: (cause) => new RelddpmError("invalid_checkpoint", `the checkpoint ${quotePath(path)} ${cause}`),
    damaged: (cause) => refuseCheckpoint(path, `is damaged: ${cause}`),
  });
  const trainings = header.trainings.map(({ name, facts, arrays }): [string, Snapshot] => [
    name,
    { facts, arrays: Object.fromEntries(arrays.map(([array, length]) => [array, next(length)])) },
  ]);
  if (!trainings.every(([, { arrays }]) => Object.values(arrays).every((values) => values.every(Number.isFinite)))) {
    throw refuseCheckpoint(path, "is damaged: its weights are not finite");
  }
  return { ...header, version, trainings: new Map(trainings) };
}

/** Replaces the file atomically. */
export async function writeCheckpoint(
  path: string,
  { version, trainings, ...identity }: CheckpointContents,
): Promise<void> {
  const listed = [...trainings].map(([name, { facts, arrays }]) => ({
    name,
    facts,
    arrays: Object.entries(arrays).map(([array, { length }]) => [array, length]),
  }));
  const values = [...trainings.values()].flatMap(({ arrays }) => Object.values(arrays));
  const bytes = encodeContainer({ ...FORMAT, version }, { ...identity, trainings: listed }, values);
  const file = await openPendingFile(path, []);
  await file.write(bytes);
  await file.commit();
}

/** Never fails, since the model has been written by now. */
export async function removeCheckpoint(path: string): Promise<void> {
  if ((await findCheckpoint(path)) === "checkpoint") await rm(path).catch(() => undefined);
}
