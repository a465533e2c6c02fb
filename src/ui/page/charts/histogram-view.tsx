import { plot } from "@observablehq/plot";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Histogram, histogramPlot } from "../../../evaluate/report/histogram-plot.js";

const WIDTH = 320;

interface HistogramProps {
  /** Describes it for screen readers. */
  label: string;
  histogram: Histogram;
  /** Laid exactly over the bars. */
  children?: ComponentChildren;
}

/** The report's histogram. It is drawn only while it is in view, or nearly so. */
export function HistogramView({ label, histogram, children }: HistogramProps): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const [isInView, setInView] = useState(false);
  const options = useMemo(() => histogramPlot(histogram), [histogram]);
  useEffect(() => {
    const observer = new IntersectionObserver((all) => setInView(all[all.length - 1].isIntersecting), {
      rootMargin: "200px",
    });
    if (holder.current) observer.observe(holder.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!isInView) return;
    const svg = plot({ ...options, width: WIDTH, className: "chart" });
    svg.querySelector("style")?.remove();
    svg.setAttribute("aria-hidden", "true");
    holder.current?.replaceChildren(svg);
  }, [options, isInView]);
  const { height = 0, marginTop = 0, marginRight = 0, marginBottom = 0, marginLeft = 0 } = options;
  const inset = [marginTop / height, marginRight / WIDTH, marginBottom / height, marginLeft / WIDTH];
  return (
    <div class="histogram">
      <div ref={holder} role="img" aria-label={label} style={{ aspectRatio: `${WIDTH} / ${height}` }} />
      <div class="over-bars" style={{ inset: inset.map((share) => `${100 * share}%`).join(" ") }}>
        {children}
      </div>
    </div>
  );
}
