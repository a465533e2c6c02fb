import type { FileFormat } from "../format.js";
import { scanCsv } from "./fast-scan.js";
import { readCsv } from "./read.js";
import { csvWriter } from "./write.js";

export const CSV_FORMAT: FileFormat = { read: readCsv, fastScan: scanCsv, write: csvWriter };
