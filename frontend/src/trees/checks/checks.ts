import { useQuery } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../../api/client";
import { useProjectQuery } from "../../api/queries";
import type { RunOf } from "../../runs/runs";

export type CheckKind = Schemas["AnalysisKind"];

export function useCheckKinds() {
  return useQuery({ queryKey: ["analyses"], queryFn: () => reply(api.GET("/api/analyses")) });
}

/** Those of a tree's checks that are of one kind and, if it takes labels, of this label set. */
export const ofKind = (
  checks: RunOf<"analysis">[],
  kind: Pick<CheckKind, "kind" | "needs_labels">,
  labelSetId: number | undefined,
) =>
  checks.filter(
    ({ request }) =>
      request.settings.kind === kind.kind &&
      (!kind.needs_labels || request.label_set_id === labelSetId),
  );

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
