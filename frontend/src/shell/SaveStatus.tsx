import { Redo2, Undo2, X } from "lucide-react";
import { isRefusal } from "../api/client";
import { useProjectId } from "../api/queries";
import { IconButton } from "../ui/controls";
import { count } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { Notice } from "../ui/states";
import { useCanEdit } from "../workspace/Editable";
import { nextAction } from "../workspace/editor/actions";
import { canOverrule } from "../workspace/editor/operations";
import { discard, retry, settle, undoOrRedo, useOutbox } from "../workspace/editor/outbox";
import type { Direction } from "../workspace/editor/store";

export function SaveStatus() {
  const projectId = useProjectId();
  const { waiting, landed, trouble, undo, redo } = useOutbox();
  const reverse = (direction: Direction) => undoOrRedo(projectId, direction);
  const button = (direction: Direction, label: string) => {
    const action = nextAction(undo[projectId], redo[projectId], direction);
    const unsaved = direction === "undo" && waiting.some((each) => each.projectId === projectId);
    return {
      label,
      title: action && !unsaved ? (action.note ?? `${label}: ${action.description}`) : label,
      disabled: !action && !unsaved,
      onClick: () => reverse(direction),
    };
  };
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
      <IconButton icon={Undo2} {...button("undo", "Undo")} />
      <IconButton icon={Redo2} {...button("redo", "Redo")} />
    </div>
  );
}

/** Says what was undone, and asks what to do with an edit that could not be saved. */
export function SaveTrouble() {
  const { waiting, trouble, refusal, announcement } = useOutbox();
  if (refusal && !trouble) {
    return (
      <div className="trouble card row">
        <div className="grow">
          <Notice tone="error">{refusal}</Notice>
        </div>
        <IconButton
          icon={X}
          label="Dismiss"
          onClick={() => useOutbox.setState({ refusal: null })}
        />
      </div>
    );
  }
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
  const refused = isRefusal(trouble.status);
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
