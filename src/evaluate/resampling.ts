export { duplicateRows, smoteRows } from "../ml/resampling.js"; // ALIAS
