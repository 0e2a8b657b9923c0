import type {
  Data,
  Layout,
  PlotlyHTMLElement,
  PlotMouseEvent,
  PlotSelectionEvent,
} from "plotly.js";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { useSize } from "../ui/hooks";
import { useTheme } from "../ui/preferences";
import { Figure } from "./Figure";
import type { ImageFormat } from "./saving";

const loadPlotly = async () => (await import("plotly.js-cartesian-dist-min")).default;

/** Plotly reads tags and entities in every string, so users' text goes through this. */
export const plain = (text: string) =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("%", "&#37;");

/** A design token's colour in the current theme, since Plotly cannot read CSS variables. */
function token(name: string): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

export interface PlotSpec {
  data: Data[];
  layout: Partial<Layout>;
}

interface Props {
  title: string;
  /** Keep it memoised: a new one redraws the plot. */
  spec: PlotSpec;
  /** Without one, the plot fills the room it is given. */
  height?: number;
  className?: string;
  tools?: ReactNode;
  onClick?: (event: PlotMouseEvent) => void;
  /** A lasso's outline goes when it is let go, so the spec must mark what is selected. */
  onSelect?: (event: PlotSelectionEvent, withShift: boolean) => void;
  /** Takes over from Plotly the hiding of traces: a click on one's name, or a double click. */
  onLegend?: (trace: number, alone: boolean) => void;
  onDrawn?: () => void;
}

function themed(layout: Partial<Layout>): Partial<Layout> {
  const axis = {
    gridcolor: token("line"),
    linecolor: token("line-strong"),
    zeroline: false,
    automargin: true,
  };
  return {
    paper_bgcolor: token("surface"),
    plot_bgcolor: token("surface"),
    font: {
      family: "Inter Variable, Helvetica, Arial, sans-serif",
      size: 11,
      color: token("muted"),
    },
    margin: { l: 8, r: 12, t: 20, b: 8 },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
}

type Size = { width: number; height: number };

async function download(
  plot: HTMLElement | PlotSpec,
  filename: string,
  format: ImageFormat,
  size: Size,
) {
  const options = { format, filename, ...size, scale: format === "png" ? 3 : 1 };
  await (await loadPlotly()).downloadImage(plot, options);
}

/** Download a plot that is not on the page. */
export const savePlot = (
  { data, layout }: PlotSpec,
  title: string,
  format: ImageFormat,
  size: Size,
) => download({ data, layout: themed(layout) }, title, format, size);

export function Plot(props: Props) {
  const { title, spec, height, className, tools, onClick, onSelect, onLegend, onDrawn } = props;
  const ref = useRef<HTMLDivElement>(null);
  const withShift = useRef(false);
  const [measure, size] = useSize();
  const theme = useTheme();
  const listen = useEffectEvent((plot: PlotlyHTMLElement) => {
    for (const name of ["click", "selected", "legendclick", "legenddoubleclick"])
      plot.removeAllListeners(`plotly_${name}`);
    plot.on("plotly_click", (event) => clicked(event));
    // Taking the outline away is reported too, as a selection with no lasso.
    plot.on("plotly_selected", (event) => event?.lassoPoints && selected(event));
    plot.on("plotly_legendclick", ({ curveNumber }) => named(curveNumber, false));
    plot.on("plotly_legenddoubleclick", ({ curveNumber }) => named(curveNumber, true));
    onDrawn?.();
  });
  const named = useEffectEvent((trace: number, alone: boolean) => {
    onLegend?.(trace, alone);
    return !onLegend;
  });
  const clicked = useEffectEvent((event: PlotMouseEvent) => onClick?.(event));
  const selected = useEffectEvent((event: PlotSelectionEvent) =>
    onSelect?.(event, withShift.current),
  );

  useEffect(() => {
    let current = size.width > 0 && size.height > 0;
    loadPlotly().then(async (Plotly) => {
      if (!current || !ref.current) return;
      const config = {
        displayModeBar: false,
        showTips: false,
        scrollZoom: spec.layout.dragmode === "lasso",
      };
      // Plotly must keep no selection of its own from one drawing to the next.
      const layout = { ...themed(spec.layout), ...size, selections: [], selectionrevision: 0 };
      listen(await Plotly.react(ref.current, spec.data, layout, config));
    });
    return () => {
      current = false;
    };
  }, [spec, size, theme]);
  useEffect(() => {
    const element = ref.current as HTMLElement;
    return () => void loadPlotly().then((Plotly) => Plotly.purge(element));
  }, []);

  return (
    <Figure
      title={title}
      tools={tools}
      className={className}
      onSave={(format) => download(ref.current as HTMLElement, title, format, size)}
    >
      <div ref={measure} className="canvas" style={height ? { flex: "none", height } : undefined}>
        <div
          ref={ref}
          className="plot"
          role="img"
          aria-label={title}
          onPointerDownCapture={(event) => {
            withShift.current = event.shiftKey;
          }}
        />
      </div>
    </Figure>
  );
}
