/** Reads the XML parts of a workbook's ZIP archive. */
import { readFile } from "node:fs/promises";
import { unzipSync } from "fflate";
import { Parser } from "saxen";
import { invalidData, RelddpmError } from "../../../base/error.js";

import { cellTooLong, DEEPEST_NESTING, expandsTooFar, LONGEST_CELL, mostExpanded, overLimit } from "../../limits.js";
import type { ReadContext } from "../format.js";

const MOST_PARTS = 65_535;
const MOST_ELEMENTS = 2 ** 25;
const CHUNK_BYTES = 2 ** 20;
const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** Names come without their prefix, and text without its entities. */
export interface Visitor {
  /** Whether the rest of the part can be left unread. */
  isDone?(): boolean;
  open?(name: string, attribute: (name: string) => string | undefined): void;
  text?(text: string): void;
  close?(name: string): void;
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** The parser's own decoder breaks characters beyond U+FFFF. */
function decodeEntities(text: string): string {
  if (!text.includes("&")) return text;
  return text.replace(/&(?:(amp|lt|gt|quot|apos)|#(\d{1,7}|x[\da-fA-F]{1,6}));/g, (_, name, code) =>
    name ? ENTITIES[name] : String.fromCodePoint(Math.min(0x10ffff, Number(`0${code}`))),
  );
}

export class Archive {
  #expanded = 0;
  #elements = 0;

  private constructor(
    private readonly bytes: Uint8Array,
    private readonly reading: ReadContext,
  ) {}

  static async open(reading: ReadContext): Promise<Archive> {
    return new Archive(await readFile(reading.path), reading);
  }

  damaged(cause?: unknown): RelddpmError {
    const { description } = this.reading;
    return invalidData(`${description} is cut short, damaged or not a workbook; save it again as .xlsx`, cause);
  }

  /** Checks the size that the ZIP entry declares before unpacking. No more than that is unpacked. */
  #unpack(path: string): Uint8Array | undefined {
    const limit = mostExpanded(this.bytes.length, { ceiling: 1024 });
    let parts = 0;
    const filter = ({ name, originalSize }: { name: string; originalSize: number }): boolean => {
      if (++parts > MOST_PARTS) throw this.damaged();
      if (name.replaceAll("\\", "/").toLowerCase() !== path.toLowerCase()) return false;
      this.#expanded += originalSize;
      if (this.#expanded > limit) throw expandsTooFar(this.reading.description, limit);
      return true;
    };
    try {
      return Object.values(unzipSync(this.bytes, { filter }))[0];
    } catch (error) {
      throw error instanceof RelddpmError ? error : this.damaged(error);
    }
  }

  /** Parses a part, and passes its elements to the visitor. */
  async visit(path: string, visitor: Visitor): Promise<void> {
    const { description, run } = this.reading;
    const bytes = this.#unpack(path);
    if (!bytes?.length) throw this.damaged();
    let depth = 0;
    let sinceTag = 0;
    const parser = new Parser()
      .on("openTag", (name, attributes) => {
        if (++depth > DEEPEST_NESTING) throw this.damaged();
        if (++this.#elements > MOST_ELEMENTS)
          throw overLimit(description, MOST_ELEMENTS, "XML element", "save it as CSV");
        sinceTag = 0;
        visitor.open?.(localName(name), (wanted) => {
          const all = attributes() || {};
          const key = wanted === "id" ? Object.keys(all).find((own) => localName(own) === wanted) : wanted;
          return key === undefined || all[key] === undefined ? undefined : decodeEntities(all[key]);
        });
      })
      .on("closeTag", (name) => {
        depth--;
        visitor.close?.(localName(name));
      })
      .on("text", (text) => visitor.text?.(decodeEntities(text)))
      .on("cdata", (text) => visitor.text?.(text))
      .on("error", (error) => {
        throw this.damaged(error);
      });
    const decoder = new TextDecoder();
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      const text = decoder.decode(bytes.subarray(at, at + CHUNK_BYTES), { stream: true });
      parser.write(text);
      if (visitor.isDone?.()) return;
      sinceTag += text.length;
      if (sinceTag > LONGEST_CELL + CHUNK_BYTES) throw cellTooLong(description);
      await run.pause();
    }
    parser.end();
  }
}
