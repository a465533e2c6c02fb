import type { FileFormat } from "../format.js";
import { readExcel } from "./read.js";
import { excelWriter } from "./write.js";

export const EXCEL_FORMAT: FileFormat = { read: readExcel, write: excelWriter };
