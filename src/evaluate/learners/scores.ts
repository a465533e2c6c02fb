export { meanScores } from "../../ml/scores.js"; // ALIAS
