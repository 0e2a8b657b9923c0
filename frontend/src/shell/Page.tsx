import type { ReactNode } from "react";
import { DisplayMenu } from "../sound/DisplayMenu";
import { SpeedPicker } from "../sound/SpeedPicker";
import { useProject } from "../workspace/project";
import { SaveStatus } from "./SaveStatus";

interface Props {
  title: string;
  /** Controls beside the title. */
  tools?: ReactNode;
  /** A page that shows sounds fills the window, and gets the display and speed controls. */
  sounds?: boolean;
  aside?: ReactNode;
  children: ReactNode;
}

export function Page({ title, tools, sounds, aside, children }: Props) {
  return (
    <main className="page">
      <title>{`${title} · ${useProject().name} · songtree`}</title>
      <header className="row">
        <h1 className="clip" title={title}>
          {title}
        </h1>
        <div className="row grow tools">{tools}</div>
        {sounds && <SpeedPicker />}
        {sounds && <DisplayMenu />}
        <SaveStatus />
      </header>
      <div className="page-body">
        <div className={sounds ? "stack content fill" : "content"}>
          {sounds ? children : <div className="stack column">{children}</div>}
        </div>
        {aside && <aside className="stack">{aside}</aside>}
      </div>
    </main>
  );
}
