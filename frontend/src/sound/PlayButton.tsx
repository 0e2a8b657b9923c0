import { Play, Square } from "lucide-react";
import { useProjectId } from "../api/queries";
import { IconButton } from "../ui/controls";
import type { Unit } from "../workspace/units";
import { play, stop, usePlayer } from "./player";

export function PlayButton({ units, label }: { units: Unit[]; label: string }) {
  const projectId = useProjectId();
  const sounding = usePlayer(({ playing }) => units.some((unit) => unit.id === playing?.id));
  return (
    <IconButton
      icon={sounding ? Square : Play}
      label={sounding ? "Stop" : label}
      onClick={() => (sounding ? stop() : play(projectId, units))}
    />
  );
}
