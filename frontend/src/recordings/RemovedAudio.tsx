import { useState } from "react";
import { api, reply } from "../api/client";
import { refresh, useProjectQuery } from "../api/queries";
import { FormDialog } from "../ui/Dialog";
import { count, rounded } from "../ui/format";
import { announce, rememberFinal } from "../workspace/editor/outbox";
import { useProject } from "../workspace/project";

const PATH = "/api/projects/{project_id}/removed-audio";

function size(bytes: number) {
  if (bytes < 1e6) return `${rounded(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${rounded(bytes / 1e6)} MB` : `${rounded(bytes / 1e9)} GB`;
}

/** The room that removed recordings still take, which an owner can free. */
export function RemovedAudio() {
  const project = useProject();
  const [asking, setAsking] = useState(false);
  const { data } = useProjectQuery(["recordings", "removed audio"], (path) =>
    reply(api.GET(PATH, { params: { path } })),
  );
  if (!data?.recordings) return null;
  const free = async () => {
    const freed = await reply(api.DELETE(PATH, { params: { path: { project_id: project.id } } }));
    rememberFinal(project.id, "Freeing removed audio");
    announce(`Freed ${size(freed.size_bytes)}`);
    await refresh(project.id);
    setAsking(false);
  };
  const what = `the audio of ${count(data.recordings, "removed recording")}`;
  return (
    <div className="row">
      <p className="grow muted small">
        songtree still keeps {what} ({size(data.size_bytes)}), for undo and for earlier runs.
      </p>
      {project.role === "owner" && (
        <button type="button" onClick={() => setAsking(true)}>
          Free the space…
        </button>
      )}
      {asking && (
        <FormDialog
          title={`Free ${size(data.size_bytes)}?`}
          action="Delete the audio"
          danger
          onSubmit={free}
          onClose={() => setAsking(false)}
        >
          <p>This deletes songtree’s copy of {what}. It cannot be undone.</p>
          <p>
            Undoing a removal in History will still bring back its units and labels, and earlier
            runs keep their trees. Both stay silent until you add the same file again.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
