import type { FileFormat } from "../format.js";
import { readParquet, scanParquet } from "./read.js";
import { parquetWriter } from "./write.js";

export const PARQUET_FORMAT: FileFormat = { read: readParquet, fastScan: scanParquet, write: parquetWriter };
