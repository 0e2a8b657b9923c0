import type { ReactNode } from "react";
import { Dialog } from "../ui/Dialog";

export function SecretDialog(props: {
  title: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <p className="muted">{props.children}</p>
      <input
        className="secret"
        readOnly
        aria-label={props.title}
        value={props.secret}
        onFocus={(event) => event.target.select()}
      />
    </Dialog>
  );
}
