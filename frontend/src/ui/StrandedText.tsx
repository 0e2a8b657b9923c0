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
        The page changed, and the box that you were typing in has gone.
        {text && (
          <span className="stack">
            <span>
              Not saved: <strong>{text}</strong>
            </span>
          </span>
        )}
        {muting && (
          <span className="muted small stack">Shortcuts rest until you click or press Enter.</span>
        )}
      </p>
      <IconButton icon={X} label="Dismiss" onClick={() => useStranded.setState({ text: null })} />
    </div>
  );
}
