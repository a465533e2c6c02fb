import type { VNode } from "preact";

/** Strokes on a grid of 24 by 24. */
const PATHS = {
  open: "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
  download: "M12 4v11M7 10l5 5 5-5M4 15v5h16v-5",
  table: "M3 5h18v14H3zM3 10h18M9 10v9",
  tables: "M3 3h8v7H3zM13 14h8v7h-8zM7 10v7.5h6",
  train: "M3 20h18M4 5c3 9 7 11 16 11",
  steer: "M3 7h10M19 7h2M3 17h2M11 17h10M16 4v6M8 14v6",
  balance: "M5 20V6h5v14zM14 20v-6h5v6zM16.5 5v5M14 7.5h5",
  fill: "M4 4h16v16H4zM4 12h16M12 4v16M14.5 16h3",
  complete: "M4 5h16M4 11h16M4 17h7M17 14v6M14 17h6",
  shield: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM8.5 12l2.5 2.5 4.5-5",
  database: "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  history: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v5l3 3",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 018 0v4",
  check: "M5 12.5l5 5 9-11",
  info: "M12 3a9 9 0 100 18 9 9 0 000-18M12 11v5M12 8v.01",
  warning: "M12 3.5L22 20H2zM12 10v4M12 17v.01",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  close: "M6 6l12 12M18 6L6 18",
  next: "M5 12h14M13 6l6 6-6 6",
  previous: "M19 12H5M11 6l-6 6 6 6",
} as const;

export type IconName = keyof typeof PATHS;

/** An ornament: the text beside it must say the same. */
export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
