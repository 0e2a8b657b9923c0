import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, reply, type Schemas } from "../../api/client";
import { useProjectId, useProjectQuery } from "../../api/queries";
import { SchemaFields, useSchemas } from "../../api/SchemaForm";
import { RunOutcome } from "../../runs/RunOutcome";
import { isUnfinished, useStartRun } from "../../runs/runs";
import { FormDialog } from "../../ui/Dialog";
import { count, duration } from "../../ui/format";
import { useSettled } from "../../ui/hooks";
import { Failure } from "../../ui/states";
import type { Stretch } from "../../workspace/units";
import { chosenIn, lastSettings, useFindSettings, useStandingRuns } from "./findSettings";

const PLAIN = ["preset", "threshold_db"];
const MAX_PREVIEW_S = 600;

/** Some recordings, or all. */
type Scope = number[] | null;

/** Settings for finding units, and what they would find in the stretch on show. */
export function useFinder(shown: Stretch, enabled: boolean) {
  const [settings, setSettings] = useFindSettings(shown);
  const remembered = !!useStandingRuns();
  const offset_s = Math.min(shown.offset_s, shown.onset_s + MAX_PREVIEW_S);
  const { recording_id, ...body } = useSettled({ ...shown, offset_s, settings }, 150);
  const query = useProjectQuery(
    ["fixed", "preview", recording_id, body],
    (path, signal) =>
      reply(
        api.POST("/api/projects/{project_id}/recordings/{recording_id}/segmentation-preview", {
          params: { path: { ...path, recording_id } },
          body,
          signal,
        }),
      ),
    { enabled: enabled && remembered, placeholderData: keepPreviousData },
  );
  return {
    settings,
    setSettings,
    shown,
    query,
    preview: enabled ? (query.data?.preview as Schemas["Preview"] | undefined) : undefined,
  };
}

export function FindPanel({ finder }: { finder: ReturnType<typeof useFinder> }) {
  const { settings, shown, query, preview } = finder;
  const schema = useSchemas()?.SegmentSettings;
  const start = useStartRun();
  const project_id = useProjectId();
  const runs = useStandingRuns();
  const run = runs?.find(({ id }) => id === start.data?.id);
  const { channel } = shown;
  // Settings that carry over from an earlier search must not apply unseen.
  const tuned = Object.keys(chosenIn(settings)).some((name) => !PLAIN.includes(name));
  const [unfolded, setUnfolded] = useState(false);
  if (tuned && !unfolded) setUnfolded(true);
  const [doubt, setDoubt] = useState<{ scope: Scope; units: number; recordings: number }>();
  const begin = (recording_ids: Scope) =>
    start.mutateAsync({ kind: "segment", settings, channel, recording_ids });
  // The same settings find the same boxes, so only others need asking about.
  const find = useMutation({
    mutationFn: async (scope: Scope) => {
      const params = { path: { project_id }, query: { channel } };
      const untouched = await reply(
        api.GET("/api/projects/{project_id}/units/replaceable", { params }),
      );
      const atRisk = untouched.filter(
        ({ recording_id }) =>
          (scope?.includes(recording_id) ?? true) &&
          JSON.stringify(lastSettings(runs, { recording_id, channel })) !==
            JSON.stringify(chosenIn(settings)),
      );
      const units = atRisk.reduce((sum, each) => sum + each.units, 0);
      if (units) setDoubt({ scope, units, recordings: atRisk.length });
      else await begin(scope);
    },
  });
  const blocked = !!query.error || find.isPending || (run && isUnfinished(run));
  if (!schema || !runs) return null;
  const fields = {
    schema,
    values: settings,
    implied: query.data?.rule,
    onChange: finder.setSettings,
  };
  const where =
    shown.offset_s - shown.onset_s > MAX_PREVIEW_S
      ? `the first ${duration(MAX_PREVIEW_S)} of this view`
      : "this view";
  return (
    <>
      <div className="stack tight">
        <h2>Find units</h2>
        <p className="muted small" role="status">
          {preview
            ? `The dashed boxes show ${count(preview.units.length, "unit")} in ${where}. The curve is the loudness, and its dashed line the threshold.`
            : "Listening…"}
        </p>
      </div>
      <SchemaFields {...fields} names={PLAIN} />
      <Failure error={query.error ?? find.error} />
      <div className="stack tight">
        <div className="row">
          <button
            type="button"
            className="primary grow"
            disabled={blocked}
            onClick={() => find.mutate([shown.recording_id])}
          >
            In this recording
          </button>
          <button
            type="button"
            className="grow"
            disabled={blocked}
            onClick={() => find.mutate(null)}
          >
            In all
          </button>
        </div>
        <p className="muted small">
          Units that were imported, edited or labelled are never replaced, and none comes back where
          you deleted or moved one.
        </p>
      </div>
      {run && <RunOutcome run={run} />}
      {doubt && (
        <FormDialog
          title={`Replace ${count(doubt.units, "unit")}?`}
          action="Replace"
          onSubmit={() => begin(doubt.scope)}
          onClose={() => setDoubt(undefined)}
        >
          <p>
            {count(doubt.units, "untouched unit")} in{" "}
            {doubt.scope ? "this recording" : count(doubt.recordings, "recording")} came from other
            settings. What these settings find will take their place. Units that were imported,
            edited or labelled stay.
          </p>
        </FormDialog>
      )}
      <details open={unfolded}>
        <summary>Band, lengths and gaps</summary>
        <div className="stack">
          <p className="muted small">Grey values are what the preset picked for this recording.</p>
          <SchemaFields
            {...fields}
            names={Object.keys(schema.properties ?? {}).filter((name) => !PLAIN.includes(name))}
          />
        </div>
      </details>
    </>
  );
}
