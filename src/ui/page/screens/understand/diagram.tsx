import { Graph, layout } from "@dagrejs/dagre";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { TableInspection } from "../../../../api/inspection.js";
import { amountOf } from "../../format.js";

/** In pixels, which must agree with the style sheet. */
const [BOX_WIDTH, HEAD_HEIGHT, LINE_HEIGHT] = [156, 54, 18];
const MOST_KEY_LINES = 5;

type Point = { x: number; y: number };

function keyLines({ primaryKey, foreignKeys = [] }: TableInspection): string[] {
  const links = new Set(foreignKeys.map(({ columns }) => `← ${columns.join(", ")}`));
  const lines = [...(primaryKey?.length ? [`# ${primaryKey.join(", ")}`] : []), ...links];
  return lines.length > MOST_KEY_LINES ? [...lines.slice(0, MOST_KEY_LINES - 1), "…"] : lines;
}

/** A curve that starts and ends at the outer points, and bends at the others. */
function curveThrough([first, ...rest]: readonly Point[]): string {
  const bends = rest.slice(0, -1).map(({ x, y }, i) => {
    const next = rest[i + 1];
    return i === rest.length - 2
      ? `Q${x},${y} ${next.x},${next.y}`
      : `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${first.x},${first.y}${bends.join("")}`;
}

/** Parents stand above their children. Tables are named by position, since the graph takes only plain names. */
function arrange(tables: readonly TableInspection[]) {
  const graph = new Graph().setGraph({ nodesep: 24, ranksep: 40, marginx: 16, marginy: 16 });
  const positions = new Map(tables.map(({ name }, at) => [name, String(at)]));
  for (const [at, table] of tables.entries())
    graph.setNode(String(at), { width: BOX_WIDTH, height: HEAD_HEIGHT + LINE_HEIGHT * keyLines(table).length });
  for (const [at, { name, foreignKeys = [] }] of tables.entries()) {
    // A key to the table itself is listed in its box, and not drawn.
    for (const { references, inferred } of foreignKeys.filter(
      (key) => key.references !== name && positions.has(key.references),
    ))
      graph.setEdge(positions.get(references) ?? "", String(at), { inferred, ends: [references, name] });
  }
  layout(graph);
  return {
    size: graph.graph() as { width: number; height: number },
    boxes: tables.map((_, at) => graph.node(String(at)) as Point & { width: number; height: number }),
    links: graph.edges().map((edge) => graph.edge(edge) as { points: Point[]; inferred?: boolean; ends: string[] }),
  };
}

interface DiagramProps {
  tables: readonly TableInspection[];
  chosen: string;
  onChoose: (table: string) => void;
}

export function KeysDiagram({ tables, chosen, onChoose }: DiagramProps): VNode {
  const { size, boxes, links } = useMemo(() => arrange(tables), [tables]);
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const { x, y } = boxes[tables.findIndex(({ name }) => name === chosen)];
    frame.current?.scrollTo(x - frame.current.clientWidth / 2, y - frame.current.clientHeight / 2);
  }, [chosen, tables.length]);
  return (
    <div class="diagram" ref={frame}>
      <div style={{ width: `${size.width}px`, height: `${size.height}px` }}>
        <svg width={size.width} height={size.height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0l8 4-8 4z" />
          </marker>
          {links.map(({ points, inferred, ends }, i) => (
            <path
              key={i}
              class={ends.includes(chosen) ? "link near" : "link"}
              d={curveThrough(points)}
              stroke-dasharray={inferred ? "5 4" : undefined}
              marker-end="url(#arrow)"
            />
          ))}
        </svg>
        {tables.map((table, at) => {
          const { x, y, width, height } = boxes[at];
          const place = {
            left: `${x - width / 2}px`,
            top: `${y - height / 2}px`,
            width: `${width}px`,
            height: `${height}px`,
          };
          return (
            <button
              key={table.name}
              type="button"
              style={place}
              aria-pressed={table.name === chosen}
              onClick={() => onChoose(table.name)}
            >
              <b>{table.name}</b>
              <span class="aside">
                {amountOf(table.rows, "row")}
                {table.kept && " · copied"}
              </span>
              {keyLines(table).map((line) => (
                <code key={line}>{line}</code>
              ))}
            </button>
          );
        })}
      </div>
    </div>
  );
}
