import { type ReactNode, useState } from "react";
import { Dialog } from "./Dialog";

export function SecretDialog(props: {
  title: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}) {
  const [copied, setCopied] = useState(false);
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <p className="muted">{props.children}</p>
      <div className="row">
        <input
          className="secret grow"
          readOnly
          aria-label={props.title}
          value={props.secret}
          onFocus={(event) => event.target.select()}
        />
        {/* Browsers lend the clipboard only to pages on HTTPS or on this computer. */}
        {isSecureContext && (
          <button
            type="button"
            onClick={() => navigator.clipboard.writeText(props.secret).then(() => setCopied(true))}
          >
            {copied ? "Copied" : "Copy"}
          </button>
        )}
      </div>
    </Dialog>
  );
}
