import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api, reply } from "../api/client";
import { refresh, useProjectId } from "../api/queries";
import { IconButton } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { Notice } from "../ui/states";
import { useCanEdit } from "../workspace/Editable";
import { rememberFinal } from "../workspace/editor/outbox";
import { kindOf } from "./kinds";
import { RunProgress } from "./RunProgress";
import { isUnfinished, type Run } from "./runs";

/** A run's progress, or how it ended. */
export function RunOutcome({ run }: { run: Run }) {
  if (isUnfinished(run)) return <RunProgress run={run} />;
  if (run.damaged)
    return (
      <Notice tone="error">The results of this run are missing or damaged. Start it again.</Notice>
    );
  if (run.state === "failed") return <Notice tone="error">{run.message}</Notice>;
  return <p className={run.state === "done" ? "" : "muted"}>{run.message || "Cancelled"}</p>;
}

export function DeleteRun({ run }: { run: Run }) {
  const project_id = useProjectId();
  const [asking, setAsking] = useState(false);
  if (!useCanEdit()) return null;
  const remove = async () => {
    await reply(
      api.DELETE("/api/projects/{project_id}/runs/{run_id}", {
        params: { path: { project_id, run_id: run.id } },
      }),
    );
    rememberFinal(project_id, `Deleting run ${run.id}`);
    await refresh(project_id);
  };
  return (
    <>
      <IconButton icon={Trash2} label={`Delete run ${run.id}`} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          title={`Delete run ${run.id}?`}
          action="Delete"
          danger
          onSubmit={remove}
          onClose={() => setAsking(false)}
        >
          <p>Its {kindOf(run).results} go for good. Your units and label sets stay.</p>
        </FormDialog>
      )}
    </>
  );
}
