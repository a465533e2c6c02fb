export { drawSample, momentsOf } from "../ml/statistics.js"; // ALIAS
