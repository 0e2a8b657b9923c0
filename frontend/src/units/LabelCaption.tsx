import { type Labels, useLabels } from "../labels/labels";
import { Dot } from "../ui/controls";
import { clock } from "../ui/format";
import type { Unit } from "../workspace/units";

/** A unit's label in the current label set or `from` another, or else its time. */
export function LabelCaption({ unit, from }: { unit: Unit; from?: Labels }) {
  const current = useLabels();
  const labels = from ?? current;
  const label = labels.of.get(unit.id);
  if (!label) return <span className="muted">{clock(unit.onset_s, 1)}</span>;
  return (
    <>
      <Dot colour={labels.colours.get(label) as string} />
      <span className="clip">{label}</span>
    </>
  );
}
