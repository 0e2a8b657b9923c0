import { Redo2, Undo2 } from "lucide-react";
import { useCanEdit } from "../accounts/Editable";
import { useProjectId } from "../api/queries";
import { IconButton } from "../ui/controls";
import { count } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { Notice } from "../ui/states";
import { canOverrule } from "./operations";
import { discard, retry, save, settle, useOutbox } from "./outbox";

export function SaveStatus() {
  const projectId = useProjectId();
  const { waiting, landed, trouble, undo, redo } = useOutbox();
  const reverse = (kind: "undo" | "redo") => save(projectId, { kind });
  useKeys({
    "Mod+z": (event) => reverse(event.shiftKey ? "redo" : "undo"),
    "Mod+y": () => reverse("redo"),
  });
  if (!useCanEdit()) return <span className="badge">View only</span>;
  return (
    <div className="row tight">
      <span className="saved">
        {trouble ? "Not saved" : waiting.length || landed ? "Saving…" : "All saved"}
      </span>
      <IconButton
        icon={Undo2}
        label="Undo"
        disabled={!undo[projectId]?.length}
        onClick={() => reverse("undo")}
      />
      <IconButton
        icon={Redo2}
        label="Redo"
        disabled={!redo[projectId]?.length}
        onClick={() => reverse("redo")}
      />
    </div>
  );
}

/** Says what was undone, and asks what to do with an edit that could not be saved. */
export function SaveTrouble() {
  const { waiting, trouble, announcement } = useOutbox();
  if (!trouble) {
    return (
      <div role="status">
        {announcement && (
          <p key={announcement.id} className="toast clip">
            {announcement.text}
          </p>
        )}
      </div>
    );
  }
  const refused = trouble.status >= 400 && trouble.status < 500 && trouble.status !== 401;
  const contested = trouble.status === 409 && canOverrule(waiting[0].op);
  return (
    <div className="trouble card stack">
      <Notice tone="error">
        <strong>Not saved.</strong> {trouble.message}
      </Notice>
      <div className="row">
        <p className="grow muted small">{count(waiting.length, "edit")} kept in this tab.</p>
        <button type="button" onClick={contested ? () => settle("theirs") : discard}>
          {contested ? "Keep theirs" : "Discard this edit"}
        </button>
        {(contested || !refused) && (
          <button
            type="button"
            className="primary"
            onClick={contested ? () => settle("mine") : retry}
          >
            {contested ? "Use mine" : "Try again"}
          </button>
        )}
      </div>
    </div>
  );
}
