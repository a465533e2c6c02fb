export { namesSqlDatabase } from "./engines.js"; // ALIAS
export { isServer } from "./postgres/url.js"; // ALIAS
