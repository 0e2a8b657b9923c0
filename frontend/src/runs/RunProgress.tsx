import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api, reply, type Schemas } from "../api/client";
import { refresh, useProjectId, useProjectQuery } from "../api/queries";
import { duration } from "../ui/format";
import { Failure, Notice } from "../ui/states";
import { kindOf } from "./kinds";
import { isUnfinished, type Run } from "./runs";

function timeLeft({ started_at, progress }: Schemas["RunOut"]): string {
  const elapsed_s = started_at ? (Date.now() - Date.parse(started_at)) / 1000 : 0;
  if (elapsed_s < 4 || progress < 0.1) return "";
  return ` · about ${duration(Math.ceil((elapsed_s * (1 - progress)) / progress / 5) * 5 || 5)} left`;
}

/** Follows one unfinished run closely, and has what it changed fetched again when it ends. */
export function RunProgress({ run: listed }: { run: Run }) {
  const project_id = useProjectId();
  const params = { path: { project_id, run_id: listed.id } };
  const { data: run = listed } = useProjectQuery(
    ["runs", listed.id],
    () => reply(api.GET("/api/projects/{project_id}/runs/{run_id}", { params })),
    { refetchInterval: 250, refetchIntervalInBackground: true },
  );
  const cancel = useMutation({
    mutationFn: () =>
      reply(api.POST("/api/projects/{project_id}/runs/{run_id}/cancel", { params })),
  });
  const { data: health } = useQuery({
    queryKey: ["health"],
    queryFn: () => reply(api.GET("/api/health")),
    refetchInterval: 3000,
    gcTime: 0,
  });
  const ended = !isUnfinished(run);
  const { refreshes } = kindOf(listed);
  useEffect(() => {
    if (ended) refresh(project_id, ["runs", "labels", ...refreshes]);
  }, [ended, project_id, refreshes]);
  return (
    <div className="stack tight grow">
      <div className="row">
        <p className="grow small" role="status">
          {run.state === "queued" ? run.stage || "Waiting for its turn" : run.stage}
          <span className="muted">{run.state === "running" && timeLeft(run)}</span>
        </p>
        <button
          type="button"
          className="quiet"
          disabled={!cancel.isIdle && !cancel.error}
          onClick={() => cancel.mutate()}
        >
          Cancel
        </button>
      </div>
      <progress value={run.progress} aria-label={`Progress of run ${run.id}`} />
      {health?.compiling && (
        <p className="small muted">
          songtree is still compiling its models for this computer. That happens once, and slows
          this run by under a minute.
        </p>
      )}
      {health?.status === "degraded" && (
        <Notice tone="caution">
          {health.broker ? "No worker is alive" : "The server cannot reach its workers"}, so runs
          wait. Tell your administrator; this one starts by itself once that is put right.
        </Notice>
      )}
      <Failure error={cancel.error} />
    </div>
  );
}
