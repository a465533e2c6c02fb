import type { FileFormat } from "../format.js";
import { readJson } from "./read.js";
import { jsonWriter } from "./write.js";

export const JSON_FORMAT: FileFormat = { read: readJson, write: jsonWriter };
