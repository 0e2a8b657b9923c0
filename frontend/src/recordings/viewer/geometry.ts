import type { Frame } from "../../figures/Axes";
import type { Display } from "../../sound/display";
import { clamp } from "../../ui/format";
import type { Viewport } from "./viewport";

/** Between a recording's seconds and hertz and the pixels of a frame. */
export function geometry(
  frame: Frame,
  { start_s, span_s }: Viewport,
  { low_hz, high_hz }: Display,
  duration_s: number,
) {
  const band_hz = high_hz - low_hz;
  return {
    frame,
    duration_s,
    secondsPerPixel: span_s / frame.width,
    x: (time_s: number) => frame.left + (frame.width * (time_s - start_s)) / span_s,
    y: (hz: number) => frame.top + frame.height * clamp((high_hz - hz) / band_hz, 0, 1),
    timeAt: (x: number) =>
      clamp(start_s + (span_s * (x - frame.left)) / frame.width, 0, duration_s),
    hzAt: (y: number) => high_hz - band_hz * clamp((y - frame.top) / frame.height, 0, 1),
  };
}

export type Geometry = ReturnType<typeof geometry>;
