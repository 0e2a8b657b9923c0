import type { ComponentProps, CSSProperties } from "react";
import { useLabels } from "../labels/labels";
import { NO_GROUP } from "../ui/colours";

/** A unit's label in its type's colour. */
export function Chip({
  label,
  ...rest
}: { label: string | null | undefined } & ComponentProps<"span">) {
  const colour = useLabels().colours.get(label ?? "") ?? NO_GROUP;
  return (
    <span
      className="chip clip"
      title={label ?? "No label"}
      style={{ "--colour": colour } as CSSProperties}
      {...rest}
    >
      {label ?? "·"}
    </span>
  );
}
