// Draws quality against time as SVG, from results of fidelity.mjs. See docs/benchmarks.md.
//
//   node bench/plot.mjs NAME,SECONDS,SHAPE_ERROR,AUC ... > docs/quality.svg
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";

const { document } = parseHTML("<!doctype html><html><body></body></html>");
const runs = process.argv.slice(2).map((text) => {
  const [name, seconds, shape, auc] = text.split(",");
  return { name, seconds: Number(seconds), shape: Number(shape), label: `${name}\nAUC ${auc}` };
});
const place = { x: "seconds", y: "shape" };
const svg = Plot.plot({
  document,
  width: 560,
  height: 300,
  style: { background: "white", color: "black", fontSize: "12px" },
  marginTop: 30,
  marginBottom: 40,
  x: { label: "Seconds for synthesize", domain: [0, 1.15 * Math.max(...runs.map(({ seconds }) => seconds))] },
  y: { label: "Shape error, %", domain: [0, 1.3 * Math.max(...runs.map(({ shape }) => shape))], grid: true },
  marks: [Plot.dot(runs, { ...place, r: 5, fill: "#2a6fb0" }), Plot.text(runs, { ...place, text: "label", dy: -22 })],
});
svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
const title = document.createElementNS(svg.namespaceURI, "title");
title.textContent = "Shape error against time";
svg.querySelector("style").replaceWith(title);
console.log(svg.outerHTML);
