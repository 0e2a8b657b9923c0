import { useLabels } from "../labels/labels";
import { Dot } from "../ui/controls";
import { clock } from "../ui/format";
import type { Unit } from "./units";

/** A unit's label in the current label set, or else its time. */
export function LabelCaption({ unit }: { unit: Unit }) {
  const labels = useLabels();
  const label = labels.of.get(unit.id);
  if (!label) return <span className="muted">{clock(unit.onset_s, 1)}</span>;
  return (
    <>
      <Dot colour={labels.colours.get(label) as string} />
      <span className="clip">{label}</span>
    </>
  );
}
