import type { Progress } from "../base/run.js";
import { printable } from "../base/text.js";

const REDRAW_MS = 100;
/** Away from a terminal, a phase gets a line when it starts and then one this often. */
const LINE_MS = 10_000;
const BAR_WIDTH = 24;

export function formatSeconds(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${seconds < 10 ? seconds.toFixed(1) : whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/**
 * Shows progress on standard error: as a bar on a terminal, and as sparse lines elsewhere. cli-progress is not used, since in a log it
 * prints on a timer and so skips short phases, and it sends escape codes to a terminal that takes none.
 */
export class ProgressView {
  #phase = "";
  #phaseStarted = 0;
  #shownAt = 0;
  #hasBar = false;

  update({ phase, done, total }: Progress): void {
    const now = performance.now();
    const isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb";
    if (phase !== this.#phase) [this.#phase, this.#phaseStarted] = [phase, now];
    else if (now - this.#shownAt < (isTerminal ? REDRAW_MS : LINE_MS)) return;
    this.#shownAt = now;

    const share = total > 0 ? Math.min(1, done / total) : 1;
    const elapsed = (now - this.#phaseStarted) / 1000;
    const left = share > 0 && elapsed > 0.5 ? `, ${formatSeconds((elapsed * (1 - share)) / share)} left` : "";
    const status = `${Math.floor(100 * share)}%${left}`;
    if (!isTerminal) {
      process.stderr.write(elapsed > 0 ? `${printable(phase)}: ${status}\n` : `${printable(phase)}\n`);
      return;
    }
    const bar = "█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
    process.stderr.write(
      `\r${`${printable(phase)} ${bar} ${status}`.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`,
    );
    this.#hasBar = true;
  }

  /** Takes the bar away, so that a line can be printed. */
  clear(): void {
    if (this.#hasBar) process.stderr.write("\r\x1b[K");
    this.#hasBar = false;
  }
}
