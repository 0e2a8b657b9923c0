import "./sound.css";
import { ImageOff } from "lucide-react";
import { useCallback, useState } from "react";
import { useProjectId } from "../api/queries";
import { duration } from "../ui/format";
import type { Unit } from "../workspace/units";
import { blankOf, useDisplay, usePictures } from "./display";
import { play, usePlayer } from "./player";

interface Props {
  unit: Unit;
  /** The seconds that the full width stands for. Shorter units are centred; longer ones are cut. */
  scale_s: number;
  width: number;
  height: number;
}

export function Thumb({ unit, scale_s, width, height }: Props) {
  const sounding = usePlayer(({ playing }) => playing?.id === unit.id);
  const length_s = unit.offset_s - unit.onset_s;
  const shown_s = Math.min(length_s, scale_s);
  const shownWidth = Math.max((width * shown_s) / scale_s, 2);
  const sharpness = Math.min(devicePixelRatio, 2);
  const url = usePictures()(
    { ...unit, offset_s: unit.onset_s + shown_s },
    shownWidth * sharpness,
    height * sharpness,
  );
  const [failed, setFailed] = useState<string>();
  // Dropping the source cancels the request for a picture that was scrolled past.
  const load = useCallback(
    (image: HTMLImageElement) => {
      if (url) image.src = url;
      return () => void (image.complete || image.removeAttribute("src"));
    },
    [url],
  );
  return (
    <span
      className="thumb"
      data-sounding={sounding}
      style={{ width, height, background: blankOf(useDisplay()) }}
    >
      {url && failed === url ? (
        <span className="row muted" title="This sound could not be loaded">
          <ImageOff />
        </span>
      ) : (
        <img
          ref={load}
          alt=""
          loading="lazy"
          draggable={false}
          width={shownWidth}
          height={height}
          onError={({ currentTarget }) => currentTarget.src && setFailed(url)}
        />
      )}
      {length_s > scale_s * 1.01 && <span className="longer" data-length={duration(length_s)} />}
    </span>
  );
}

/** A spectrogram that plays when clicked. */
export function PlayThumb(props: Props & { onPick?: () => void }) {
  const projectId = useProjectId();
  const label = `Play unit ${props.unit.id}`;
  return (
    <button
      type="button"
      className="play-thumb"
      aria-label={label}
      title={label}
      onClick={() => {
        props.onPick?.();
        play(projectId, [props.unit]);
      }}
    >
      <Thumb {...props} />
    </button>
  );
}
