import { useLabelSets } from "../labels/labels";
import type { Option } from "../ui/controls";
import { useClustering } from "./clustering";
import { kindOf } from "./kinds";
import { isUsable, useRuns, useRunTitle } from "./runs";

/** Every label set, match and clustering: the one in use at its current cut, others at their own. */
export function useLabellings(): Option[] {
  const clustering = useClustering();
  const runTitle = useRunTitle();
  const sets = useLabelSets().data ?? [];
  const runs = useRuns().data?.filter((run) => kindOf(run).labels && isUsable(run)) ?? [];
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

/** The option that was picked, at the cut that it has now; or the first, if that one has gone. */
export function chosenAmong(
  options: readonly Option[],
  picked?: string | null,
): string | undefined {
  const names = options.map(([name]) => String(name));
  return names.find((name) => picked && withoutCut(name) === withoutCut(picked)) ?? names[0];
}

export const withoutCut = (labelling: string) => labelling.split(":", 2).join(":");
