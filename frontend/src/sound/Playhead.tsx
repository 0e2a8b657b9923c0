import { useEffect, useState } from "react";
import type { Frame } from "../figures/Axes";
import type { Stretch } from "../workspace/units";
import { playhead, usePlayer } from "./player";

/** A line that follows the sound across a frame that shows this stretch. */
export function Playhead({ stretch, frame }: { stretch: Stretch; frame: Frame }) {
  const here = usePlayer(({ playing }) => playing?.recording_id === stretch.recording_id);
  const [time_s, setTime] = useState(-1);
  useEffect(() => {
    if (!here) return;
    let request = requestAnimationFrame(function tick() {
      setTime(playhead());
      request = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(request);
  }, [here]);
  const share = (time_s - stretch.onset_s) / (stretch.offset_s - stretch.onset_s);
  if (!here || share < 0 || share > 1) return null;
  return (
    <rect
      data-control
      className="playhead"
      x={frame.left + share * frame.width - 1}
      y={frame.top}
      width={2}
      height={frame.height}
      fill="#ffb02e"
    />
  );
}
