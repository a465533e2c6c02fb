/**
 * The page's one style sheet. Real is a blue fill and synthetic an orange outline, which stay apart under every kind of
 * colour blindness and in grey; a status always has a sign and a word.
 */
export const STYLE = `
:root {
  --page: #f6f7f9; --card: #fff; --ink: #1b2129; --faint: #59636f; --line: #dde1e7; --blank: #f0f2f5;
  --real: #a3c4e8; --synthetic: #c2490a; --positive: #4b93dc; --negative: #e8862e; --error: #b17ad6; --link: #125eab;
  --pass: #116343; --pass-fill: #e1f4ea; --warn: #7a4d00; --warn-fill: #fdf0cf; --fail: #a81c24; --fail-fill: #fde6e6;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #111418; --card: #1a1f26; --ink: #e7eaee; --faint: #9fa9b5; --line: #313943; --blank: #232932;
    --real: #38638f; --synthetic: #ffab5e; --positive: #2f74bd; --negative: #b35a0c; --error: #8f52bd; --link: #86bcf5;
    --pass: #7edcb0; --pass-fill: #14332a; --warn: #f5cd6b; --warn-fill: #3a2f12; --fail: #ffa3a3; --fail-fill: #421d20;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1120px; margin: 0 auto; padding: 28px 20px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
  overflow-wrap: anywhere; -webkit-text-size-adjust: 100%; print-color-adjust: exact;
}
h1, h2, h3, p, figure, ul { margin: 0; }
h1 { font-size: 26px; line-height: 1.25; }
h2 { font-size: 21px; line-height: 1.3; }
h3 { margin-top: 28px; padding-top: 12px; border-top: 1px solid var(--line); font-size: 17px; }
a { color: var(--link); text-underline-offset: 2px; }
b { font-weight: 600; }
header p, footer, .guide, .aside, .faint { color: var(--faint); }
footer { margin-top: 44px; padding-top: 16px; border-top: 1px solid var(--line); font-size: 13px; }
footer p, .guide, .notes { max-width: 56em; }
footer p + p, .guide { margin-top: 4px; }
section { margin-top: 36px; }
#verdict { margin-top: 18px; }
nav { display: flex; flex-wrap: wrap; gap: 8px; margin-top: 16px; }
nav a { padding: 5px 14px; border: 1px solid var(--line); border-radius: 16px; background: var(--card); text-decoration: none; }
details { margin-top: 12px; }
summary { padding: 4px 0; color: var(--link); cursor: pointer; }
.aside { margin-top: 8px; font-size: 13px; }
.notes { margin-top: 8px; padding-left: 20px; }

.pass { --status: var(--pass); --status-fill: var(--pass-fill); }
.warn { --status: var(--warn); --status-fill: var(--warn-fill); }
.fail { --status: var(--fail); --status-fill: var(--fail-fill); }
.badge {
  display: inline-block; padding: 1px 9px; border-radius: 11px; background: var(--status-fill); color: var(--status);
  font-size: 12px; font-weight: 600; line-height: 20px; white-space: nowrap; vertical-align: middle;
}
.verdict { padding: 16px 20px; border-left: 6px solid var(--status); border-radius: 8px; background: var(--status-fill); }
.verdict .badge { margin: -3px 4px 0 0; background: var(--status); color: var(--card); font-size: 13px; }
.verdict p { margin-top: 4px; font-size: 16px; }
.lead { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 12px; }
.lead > .card { flex: 2 1 300px; padding: 14px 18px; }
.lead > .card:last-child { flex: 3 1 420px; }
.lead h2 { font-size: 16px; }
.checks { padding: 0; list-style: none; font-size: 14px; }
.checks li { display: grid; grid-template-columns: 96px 1fr; align-items: start; justify-items: start; margin-top: 8px; }

.card, .tile { min-width: 0; padding: 12px 14px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); break-inside: avoid; }
.card:target { outline: 2px solid var(--link); scroll-margin-top: 16px; }
.card.narrow { max-width: 540px; margin-top: 12px; }
.cards, .tiles { display: grid; gap: 12px; margin-top: 12px; }
.cards { grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr)); }
.tiles { grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); }
.tile:only-child { display: flex; flex-wrap: wrap; grid-column: 1 / -1; align-items: baseline; justify-self: start; gap: 0 14px; padding-block: 8px; }
.tile .title, .tile .beside { color: var(--faint); font-size: 13px; }
.tile .value { font-size: 26px; font-weight: 600; line-height: 1.3; }
.tile .beside span { display: inline-block; margin-right: 8px; }
.tile .beside b, figcaption span b { color: var(--ink); }
.tiles.risks { grid-template-columns: repeat(auto-fit, minmax(min(220px, 100%), 1fr)); }
.risks .tile { display: flex; flex-direction: column; }
.risks .title { flex: 1; }
.open { --status: var(--faint); --status-fill: var(--blank); }
.interval { width: 100%; height: 10px; margin: 2px 0 6px; border-radius: 2px; background: var(--blank); fill: var(--error); }
.interval line { stroke: var(--ink); }
.finding, .untested { margin-top: 14px; }
figcaption { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0 10px; margin-bottom: 6px; }
figcaption > span { color: var(--faint); font-size: 12px; }
figure .aside { margin-top: 2px; font-size: 12px; }
.withheld { padding: 32px 0; color: var(--faint); font-size: 13px; text-align: center; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { font-weight: 400; }
tr > * { text-align: right; }
tr > :first-child, caption { text-align: left; }
thead th, caption { color: var(--faint); font-size: 12px; overflow-wrap: normal; }
caption { padding-bottom: 4px; font-size: 14px; }
table.figures { max-width: 720px; margin-top: 14px; font-size: 14px; }
#detector table.figures { max-width: 480px; }
.card table.figures { margin-top: 4px; }
table.figures tr > * { padding: 6px 0 6px 12px; border-bottom: 1px solid var(--line); }
table.figures tr > :first-child { padding-left: 0; }
td { overflow-wrap: normal; }
td > span, td > b { white-space: nowrap; }
.meter { display: inline-flex; align-items: center; }
.meter svg { width: 72px; height: 8px; border-radius: 4px; background: var(--blank); fill: var(--error); }
.meter b { min-width: 3.9em; }
.levels { table-layout: fixed; font-size: 12px; line-height: 1.2; }
.levels tr > * { padding: 3px 0; }
.levels tr > :first-child { width: 31%; padding-right: 6px; }
.levels tr > :nth-child(n + 3) { width: 48px; }
.levels.short tr > :first-child { width: 66px; }
.levels i { color: var(--faint); }
.levels svg { display: block; width: 100%; height: 16px; overflow: visible; }

.chart { display: block; width: 100%; height: auto; overflow: visible; color: var(--faint); font-family: inherit; }
svg .real { fill: var(--real); }
svg .synthetic { fill: none; stroke: var(--synthetic); stroke-width: 2; }
.chart .dots { fill: none; stroke-width: 2.4; stroke-opacity: 0.8; }
.chart .dots.real { stroke: var(--positive); }
.chart .blank { fill: var(--blank); }
.chart .association { fill: var(--positive); }
.chart .negative { fill: var(--negative); }
.chart .error { fill: var(--error); }
.chart .figures { fill: var(--ink); }
#facts table.figures { max-width: none; }
.sketches { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; color: var(--faint); font-size: 12px; }
.sketches svg { display: block; width: 100%; height: 38px; margin-top: 5px; border-radius: 3px; background: var(--blank); }
.sketches path { fill: none; stroke: var(--link); stroke-width: 2; vector-effect: non-scaling-stroke; }
.sketches .synthetic path { stroke: var(--synthetic); }
.level-0 { --level: #56b4e9; } .level-1 { --level: #e69f00; } .level-2 { --level: #007a59; } .level-3 { --level: #cc79a7; }
.level-4 { --level: #8f52bd; } .level-other { --level: var(--faint); }
[class*="level-"] { background: var(--level); fill: var(--level); }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; margin-top: 12px; color: var(--faint); font-size: 13px; }
.key, .ramp { display: inline-block; width: 22px; height: 11px; vertical-align: -1px; }
.key.real { background: var(--real); }
.key.synthetic { border: 2px solid var(--synthetic); }
.ramp { width: 64px; height: 9px; }
.ramp.association { background: linear-gradient(to right, var(--negative), var(--blank), var(--positive)); }
.ramp.error { background: linear-gradient(to right, var(--blank), var(--error)); }

@media (max-width: 520px) {
  body { padding: 18px 12px; }
  h1 { font-size: 21px; }
  h2 { font-size: 19px; }
  .verdict, .lead > .card { padding: 12px 14px; }
  .tiles { grid-template-columns: 1fr 1fr; gap: 8px; }
  .tile .value { font-size: 21px; }
  .checks li { display: block; }
  .checks .badge { margin-right: 6px; }
  .meter svg { width: 44px; }
  table.figures { font-size: 13px; }
  table.figures tr > * { padding-left: 8px; }
}
@media print { nav { display: none; } }
`;
