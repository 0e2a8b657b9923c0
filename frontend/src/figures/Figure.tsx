import "./figures.css";
import { type ReactNode, useRef } from "react";
import { type ImageFormat, saveFigure } from "./saving";

interface Props {
  /** Shown above the figure, and used as the name of its file. */
  title: string;
  tools?: ReactNode;
  className?: string;
  /** By default the `svg[data-figure]` inside is saved. */
  onSave?: (format: ImageFormat) => void;
  children: ReactNode;
}

export function Figure({ title, tools, className = "", onSave, children }: Props) {
  const ref = useRef<HTMLElement>(null);
  const saveOwn = (format: ImageFormat) => {
    const svg = ref.current?.querySelector<SVGSVGElement>("svg[data-figure]");
    if (svg) saveFigure(svg, title, format);
  };
  return (
    <figure ref={ref} className={`figure ${className}`}>
      <figcaption className="row">
        <span className="grow">{title}</span>
        {tools}
        <span className="row formats">
          {(["svg", "png"] as const).map((format) => (
            <button
              key={format}
              type="button"
              className="quiet"
              title={`Download as ${format.toUpperCase()}`}
              onClick={() => (onSave ?? saveOwn)(format)}
            >
              {format.toUpperCase()}
            </button>
          ))}
        </span>
      </figcaption>
      {children}
    </figure>
  );
}
