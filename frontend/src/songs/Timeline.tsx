import { TimeAxis } from "../figures/Axes";
import { Figure } from "../figures/Figure";
import { Playhead } from "../sound/Playhead";
import { colour } from "../ui/colours";
import { pointIn } from "../ui/drag";
import { useSize } from "../ui/hooks";
import type { Stretch } from "../workspace/units";
import type { Song } from "./song";

interface Props {
  song: Song;
  shown: Stretch;
  tools: React.ReactNode;
  onPick: (time_s: number) => void;
}

const MOST_THEMES = 16;

/** One recording from start to end, with a row for each theme. */
export function Timeline({ song, shown, tools, onPick }: Props) {
  const [measure, { width }] = useSize();
  const names = song.structure.themes.slice(0, MOST_THEMES).map(({ name }) => name);
  const rowHeight = names.length > 8 ? 11 : 16;
  const left = 12 + 6.2 * Math.min(Math.max(...names.map((name) => name.length), 2), 16);
  const frame = {
    left,
    top: 2,
    width: width - left - 2,
    height: Math.max(names.length, 1) * rowHeight,
  };
  const span_s = shown.offset_s - shown.onset_s;
  const x = (time_s: number) => frame.left + (frame.width * (time_s - shown.onset_s)) / span_s;
  const here = song.themes.filter(
    ({ span }) => span.recording_id === shown.recording_id && span.channel === shown.channel,
  );
  return (
    <Figure
      title={
        names.length < song.structure.themes.length ? `The first ${MOST_THEMES} themes` : "Themes"
      }
      className="card timeline"
      tools={tools}
    >
      <div ref={measure} className="canvas" style={{ flex: "none", height: frame.height + 24 }}>
        {width > 0 && (
          <svg
            data-figure
            width={width}
            height={frame.height + 24}
            role="img"
            aria-label="Themes over time"
            onPointerDown={(event) =>
              onPick(shown.onset_s + (span_s * (pointIn(event).x - frame.left)) / frame.width)
            }
          >
            {names.map((name, row) => {
              const y = frame.top + row * rowHeight;
              const blocks = here
                .filter((theme) => theme.name === name)
                .map(
                  ({ span }) =>
                    `M${x(span.onset_s)} ${y}h${Math.max(x(span.offset_s) - x(span.onset_s), 1)}v${rowHeight - 2}H${x(span.onset_s)}Z`,
                );
              return (
                <g key={name}>
                  <text x={frame.left - 6} y={y + rowHeight / 2 + 3} textAnchor="end">
                    {name.slice(0, 16)}
                  </text>
                  <rect
                    x={frame.left}
                    y={y}
                    width={frame.width}
                    height={rowHeight - 2}
                    fill="var(--page)"
                  />
                  <path d={blocks.join("")} fill={colour(row)} />
                </g>
              );
            })}
            <TimeAxis frame={frame} start_s={shown.onset_s} end_s={shown.offset_s} asClock />
            <Playhead stretch={shown} frame={frame} />
          </svg>
        )}
      </div>
    </Figure>
  );
}
