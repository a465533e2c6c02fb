/** The kind of a constraint or fact from row to row, until the contract lists it. */
export const HISTORY_KIND = "history" as "total";
