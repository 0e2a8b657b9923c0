import { useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { useProjectQuery } from "../api/queries";

export type CheckKind = Schemas["AnalysisKind"];

export function useCheckKinds() {
  return useQuery({ queryKey: ["analyses"], queryFn: () => reply(api.GET("/api/analyses")) });
}

export function useFindings(runId: number | undefined, penalty_weight = 1) {
  return useProjectQuery<Schemas["Findings"]>(
    ["fixed", "findings", runId, penalty_weight],
    (path) =>
      reply(
        api.GET("/api/projects/{project_id}/runs/{run_id}/findings", {
          params: { path: { ...path, run_id: runId as number }, query: { penalty_weight } },
        }),
      ),
    {
      enabled: !!runId,
      placeholderData: (last, query) => (query?.queryKey[3] === runId ? last : undefined),
    },
  );
}
