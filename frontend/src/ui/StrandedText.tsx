import { X } from "lucide-react";
import { IconButton } from "./controls";
import { useStranded } from "./typing";

/** Keeps in view what was being typed into a box that a change to the page took away. */
export function StrandedText() {
  const { text, muting } = useStranded();
  if (text === null) return null;
  return (
    <div className="card row stranded" role="alert">
      <p className="grow">
        The page changed while you were typing, and the box has gone.{" "}
        {text && (
          <>
            Not saved: <strong>{text}</strong>
          </>
        )}
        {muting && (
          <span className="muted small stack">Shortcuts rest until you click or press Esc.</span>
        )}
      </p>
      <IconButton icon={X} label="Dismiss" onClick={() => useStranded.setState({ text: null })} />
    </div>
  );
}
