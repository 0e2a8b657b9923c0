import { runTitle, useRuns } from "../runs/runs";
import { useClustering } from "../tree/clustering";
import type { Option } from "../ui/controls";
import { useLabelSets } from "./labels";

/** Every label set, match and clustering: the one in use at its current cut, others at their own. */
export function useLabellings(): Option[] {
  const clustering = useClustering();
  const sets = useLabelSets().data ?? [];
  const runs =
    useRuns().data?.filter(
      ({ request, state }) => ["cluster", "match"].includes(request.kind) && state === "done",
    ) ?? [];
  return [
    ...sets.map(({ id, name }) => [`set:${id}`, name] as const),
    ...runs.map(
      (run) =>
        [
          `run:${run.id}${run.id === clustering?.run.id ? `:${clustering.cutText}` : ""}`,
          `Run ${run.id} · ${runTitle(run)}`,
        ] as const,
    ),
  ];
}
