import type { ReactNode } from "react";
import { useProject } from "./project";

export const useCanEdit = () => useProject().role !== "viewer";

/** Disables the controls inside it for a viewer. It takes no room of its own. */
export function Editable({ children }: { children: ReactNode }) {
  return (
    <fieldset role="none" className="editable" disabled={!useCanEdit()}>
      {children}
    </fieldset>
  );
}
