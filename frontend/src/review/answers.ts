import { useMemo } from "react";
import { api, reply } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { useLabels } from "../labels/labels";
import { usePending } from "../workspace/editor/outbox";

/** What is rejected when a dictionary calls a unit new and has no name to offer. */
export const NEW_SOUND = "(a new sound)";

/** Each match names its proposals afresh, so turning one down turns down "new" for that unit. */
const kindOf = (suggestion: string) =>
  /^new \d+ \(run \d+\)$/.test(suggestion) ? NEW_SOUND : suggestion;

/** The suggestions that were turned down in the current label set, unsaved edits included. */
export function useAnswers() {
  const { set } = useLabels();
  const label_set_id = set?.id ?? 0;
  const { data } = useProjectQuery(
    ["labels", "rejections", label_set_id],
    (path) =>
      reply(
        api.GET("/api/projects/{project_id}/label-sets/{label_set_id}/rejections", {
          params: { path: { ...path, label_set_id } },
        }),
      ),
    { enabled: !!set },
  );
  const pending = usePending("label");
  return useMemo(() => {
    const rejected = { ...data?.rejected };
    const cleared = { ...data?.cleared };
    for (const op of pending.filter(({ labelSetId }) => labelSetId === label_set_id)) {
      for (const { unit_id, was, type, suggestion } of op.changes) {
        const others = (rejected[unit_id] ?? []).filter((name) => name !== type);
        rejected[unit_id] = suggestion && suggestion !== type ? [...others, suggestion] : others;
        if (type) delete cleared[unit_id];
        else if (was) cleared[unit_id] = Number.POSITIVE_INFINITY;
      }
    }
    return {
      ready: !label_set_id || !!data,
      rejected: (unitId: number, suggestion: string) =>
        !!rejected[unitId]?.some((name) => kindOf(name) === kindOf(suggestion)),
      /** Whether the unit's label was cleared after this run had made its suggestion. */
      clearedSince: (unitId: number, runId: number) => cleared[unitId] >= runId,
    };
  }, [data, pending, label_set_id]);
}
