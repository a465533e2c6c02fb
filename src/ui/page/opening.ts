/** Opening a source, which goes on whatever screen is in view. */
import { signal } from "@preact/signals";
import type { OpenRequest, Problem } from "../protocol.js";
import { callServer, ownProblem, problemIn, uploadFile } from "./client.js";
import { fileSize } from "./format.js";
import { goTo } from "./route.js";
import { chooseSource, setup, workspace } from "./store.js";

export interface Opening {
  way: "files" | "example" | "url";
  upload?: { name: string; done: number; total: number; cancel: () => void };
  /** The source, once the server has taken it. */
  id?: string;
  problem?: Problem;
}

export const opening = signal<Opening>();
export const isDragging = signal(false);

/** An attempt replaces the one before it, unless that has succeeded. */
async function abandon(): Promise<void> {
  const { upload, id } = opening.value ?? {};
  upload?.cancel();
  const unread = workspace.value?.sources.find((each) => each.id === id && !each.revision);
  // If this fails, the source is still listed, and can be removed there.
  if (unread) await callServer("DELETE api/sources/:id", { id: unread.id }).catch(() => undefined);
}

export async function requestSource(way: Opening["way"], body: OpenRequest): Promise<void> {
  const abandoned = abandon();
  opening.value = { way };
  // The same URL would else be taken for the source that is being deleted.
  await abandoned;
  try {
    const { id } = await callServer("POST api/sources", { body });
    chooseSource(id);
    opening.value = { way, id };
  } catch (error) {
    opening.value = { way, problem: problemIn(error) };
  }
}

export async function openFiles(files: readonly File[], name?: string): Promise<void> {
  if (files.length === 0) return;
  void abandon();
  const limit = setup.value?.uploadLimit ?? 0;
  const large = files.find(({ size }) => size > limit);
  if (large) {
    const remedy = 'Name it when you start, as in "relddpm ui data.csv", which reads it where it is.';
    opening.value = {
      way: "files",
      problem: ownProblem(`"${large.name}" is over ${fileSize(limit)}.`, remedy, "too_large"),
    };
    return;
  }
  const stop = new AbortController();
  const cancel = (): void => {
    stop.abort();
    opening.value = undefined;
  };
  const total = files.reduce((bytes, { size }) => bytes + size, 0);
  const uploads: string[] = [];
  let sent = 0;
  try {
    for (const file of files) {
      const tell = (bytes: number): void => {
        opening.value = { way: "files", upload: { name: file.name, done: sent + bytes, total, cancel } };
      };
      tell(0);
      uploads.push(await uploadFile(file, stop.signal, tell));
      sent += file.size;
    }
    await requestSource("files", { uploads, name });
  } catch (error) {
    if (!stop.signal.aborted) opening.value = { way: "files", problem: problemIn(error) };
  }
}

/** A folder stands for the files directly in it. */
async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const reader = folder.createReader();
  const files: File[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return files;
    for (const entry of entries.filter(({ isFile, name }) => isFile && !name.startsWith(".")))
      files.push(await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)));
  }
}

async function openDropped(items: readonly DataTransferItem[]): Promise<void> {
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry as FileSystemDirectoryEntry) : (item.getAsFile() ?? []);
  });
  const name = items.length === 1 ? items[0].webkitGetAsEntry()?.name : undefined;
  const files = await Promise.all(found).catch(() => []);
  if (files.flat().length > 0) return openFiles(files.flat(), name);
  const problem = ownProblem("No file was found in what you dropped.", "Choose the files themselves.", "cannot_read");
  opening.value = { way: "files", problem };
}

/** The whole window takes files, since a drop that missed would make the browser leave the page. */
export function acceptDrops(): void {
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    isDragging.value = true;
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) isDragging.value = false;
  });
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    isDragging.value = false;
    goTo("open");
    void openDropped([...(event.dataTransfer?.items ?? [])]);
  });
}
