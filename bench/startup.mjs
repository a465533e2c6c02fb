// The time of `relddpm --help` against that of `node -e 0`. Needs bash, which reports a child's CPU time.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { printTable } from "./support.mjs";

const ROUNDS = 21;
const COMMANDS = {
  "node -e 0": ["-e", "0"],
  "relddpm --help": [fileURLToPath(new URL("../dist/cli/main.js", import.meta.url)), "--help"],
};

function time(args) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  // Reading extra certificates would add the same to both, and flatter the ratio.
  const options = { encoding: "utf8", env: { ...process.env, LC_NUMERIC: "C", NODE_EXTRA_CA_CERTS: undefined } };
  const { status, stderr } = spawnSync("bash", ["-c", script, "bash", process.execPath, ...args], options);
  if (status !== 0) throw new Error(`node ${args.join(" ")} failed:\n${stderr}`);
  const [wall, user, system] = stderr.split(" ").map((seconds) => 1000 * Number(seconds));
  return { wall, cpu: user + system };
}

// The commands take turns, so that other work on the machine slows both alike.
const rounds = Array.from({ length: ROUNDS }, () => Object.values(COMMANDS).map(time));
const median = (command, kind) => rounds.map((round) => round[command][kind]).sort((a, b) => a - b)[ROUNDS >> 1];
const cell = (command, kind) =>
  `${median(command, kind).toFixed(0)} ms (${(median(command, kind) / median(0, kind)).toFixed(2)}×)`;
printTable(
  `Start-up, medians of ${ROUNDS} runs`,
  ["Command", "CPU time", "Wall time"],
  Object.keys(COMMANDS).map((name, command) => [`\`${name}\``, cell(command, "cpu"), cell(command, "wall")]),
);
