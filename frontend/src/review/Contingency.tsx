import type { Schemas } from "../api/client";
import { Figure } from "../figures/Figure";
import { count } from "../ui/format";

type Cell = Schemas["Cell"];

interface Props {
  table: Schemas["ComparisonOut"];
  title: string;
  chosen: Cell | undefined;
  onChoose: (cell: Cell) => void;
}

const CELL = { width: 38, height: 26 };
const short = (name: string) => (name.length > 22 ? `${name.slice(0, 21)}…` : name);
const room = (names: string[]) => 10 + 7.4 * Math.max(...names.map((name) => short(name).length));

/** Each column's place: beside the row that it shares most with, so that agreement is a diagonal. */
function columnPlaces({ cells, columns }: Schemas["ComparisonOut"]): number[] {
  const best = new Map<number, Cell>();
  for (const cell of cells) {
    if (cell.unit_ids.length > (best.get(cell.column)?.unit_ids.length ?? 0))
      best.set(cell.column, cell);
  }
  const order = [...best.values()]
    .sort((a, b) => a.row - b.row || b.unit_ids.length - a.unit_ids.length)
    .map(({ column }) => column);
  return columns.map((_, column) => order.indexOf(column));
}

export function Contingency({ table, title, chosen, onChoose }: Props) {
  const { rows, columns, cells } = table;
  const places = columnPlaces(table);
  const upright = room(columns) > CELL.width;
  const left = room(rows);
  const top = upright ? room(columns) : 22;
  const x = (column: number) => left + places[column] * CELL.width;
  const y = (row: number) => top + row * CELL.height;
  const totals = rows.map(() => 0);
  for (const { row, unit_ids } of cells) totals[row] += unit_ids.length;
  return (
    <Figure title={title} className="card">
      <div className="scroll">
        <svg
          data-figure
          className="contingency"
          width={left + columns.length * CELL.width}
          height={y(rows.length)}
          aria-label="Contingency table"
        >
          {rows.map((name, row) => (
            <g key={name}>
              <text x={left - 7} y={y(row) + 16} textAnchor="end">
                {short(name)}
              </text>
              <rect
                x={left}
                y={y(row)}
                width={columns.length * CELL.width - 2}
                height={CELL.height - 2}
                rx={4}
                fill="var(--page)"
              />
            </g>
          ))}
          {columns.map((name, column) => (
            <text
              key={name}
              transform={`translate(${x(column) + (upright ? 22 : 18)} ${top - 7}) rotate(${upright ? -90 : 0})`}
              textAnchor={upright ? "start" : "middle"}
            >
              {short(name)}
            </text>
          ))}
          {cells.map((cell) => (
            // biome-ignore lint/a11y/useSemanticElements: SVG has no button
            <g
              key={`${cell.row} ${cell.column}`}
              role="button"
              tabIndex={0}
              aria-label={`${rows[cell.row]} and ${columns[cell.column]}: ${count(cell.unit_ids.length, "unit")}`}
              aria-pressed={cell === chosen}
              transform={`translate(${x(cell.column)} ${y(cell.row)})`}
              onClick={() => onChoose(cell)}
              onKeyDown={(event) => event.key === "Enter" && onChoose(cell)}
            >
              <rect
                width={CELL.width - 2}
                height={CELL.height - 2}
                rx={4}
                fillOpacity={0.1 + (0.45 * cell.unit_ids.length) / totals[cell.row]}
              />
              <text x={18} y={16} textAnchor="middle">
                {cell.unit_ids.length}
              </text>
            </g>
          ))}
        </svg>
      </div>
    </Figure>
  );
}
