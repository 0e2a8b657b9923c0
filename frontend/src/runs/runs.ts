import { useMutation } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { refresh, useProjectId, useProjectQuery } from "../api/queries";
import { spell } from "../api/SchemaForm";
import { commitRun } from "../workspace/editor/outbox";

export type Run = Schemas["ListedRun"];
export type AnalysisRun = Run & { request: Schemas["AnalysisRequest"] };

export const isUnfinished = ({ state }: Pick<Run, "state">) =>
  state === "queued" || state === "running";

export const isUsable = ({ state, damaged }: Run) => state === "done" && !damaged;

export function useRuns() {
  return useProjectQuery(
    ["runs"],
    (path) => reply(api.GET("/api/projects/{project_id}/runs", { params: { path } })),
    { refetchInterval: ({ state }) => (state.data?.some(isUnfinished) ? 3000 : false) },
  );
}

export function analysesOf(runs: Run[] | undefined, runId: number): AnalysisRun[] {
  return (runs ?? []).filter(
    (run): run is AnalysisRun => run.request.kind === "analysis" && run.request.run_id === runId,
  );
}

export function runTitle({ request }: Run): string {
  if (request.kind === "analysis") return spell(request.settings.kind);
  if (request.kind === "dictionary") return request.name;
  if (request.kind === "match") return "Dictionary’s suggestions";
  const { preset = "auto", method } = request.settings ?? {};
  return [preset, method].filter(Boolean).map(spell).join(", ");
}

export function useStartRun(onStarted?: (run: Schemas["RunOut"]) => void) {
  const project_id = useProjectId();
  return useMutation({
    mutationFn: (body: Run["request"]) =>
      commitRun(
        project_id,
        reply(
          api.POST("/api/projects/{project_id}/runs", { params: { path: { project_id } }, body }),
        ),
      ),
    onSuccess: async (run) => {
      await refresh(project_id, ["runs"]);
      onStarted?.(run);
    },
  });
}
