import { api, reply, type Schemas } from "../../api/client";
import { useProjectQuery } from "../../api/queries";
import type { Run } from "../../runs/runs";

export type MatchRun = Run & { request: Schemas["MatchRequest"] };

export const matchesOf = (runs: Run[] = []) =>
  runs.filter((run): run is MatchRun => run.request.kind === "match");

export function useDictionary(run_id: number) {
  return useProjectQuery(["fixed", "dictionary", run_id], (path) =>
    reply(
      api.GET("/api/projects/{project_id}/runs/{run_id}/dictionary", {
        params: { path: { ...path, run_id } },
      }),
    ),
  );
}

export function useSuggestions(run_id: number) {
  return useProjectQuery(["units", "suggestions", run_id], (path) =>
    reply(
      api.GET("/api/projects/{project_id}/runs/{run_id}/suggestions", {
        params: { path: { ...path, run_id } },
      }),
    ),
  );
}
