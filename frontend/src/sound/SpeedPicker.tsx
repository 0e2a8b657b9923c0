import { Picker } from "../ui/controls";
import { usePreferences } from "../ui/preferences";

const SPEEDS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10].map(
  (speed) => [speed, speed < 1 ? `1/${1 / speed}×` : `${speed}×`] as const,
);

export function SpeedPicker() {
  return (
    <Picker
      label="Speed"
      title="Slower playback is lower in pitch, which makes ultrasound audible"
      value={usePreferences((state) => state.speed)}
      options={SPEEDS}
      onChange={(speed) => usePreferences.setState({ speed: Number(speed) })}
    />
  );
}
