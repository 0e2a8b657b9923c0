import type { ReactNode } from "react";
import { Notice } from "../ui/states";

/** What could not be saved or opened, as the server words it. */
export function Losses({ losses, children }: { losses: string[]; children: ReactNode }) {
  return (
    <Notice tone="caution">
      <p role="status">{children}</p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <ul className="losses scroll" tabIndex={0}>
        {losses.map((loss) => (
          <li key={loss}>{loss}</li>
        ))}
      </ul>
    </Notice>
  );
}
