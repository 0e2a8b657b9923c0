import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { api, reply, type Schemas } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { RunOutcome } from "../runs/RunOutcome";
import { isUnfinished, useRuns, useStartRun } from "../runs/runs";
import { count, duration } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { SchemaFields, useSchemas, type Values } from "../ui/SchemaForm";
import { Failure } from "../ui/states";
import type { Stretch } from "../units/units";

const PLAIN = ["preset", "threshold_db"];
const MAX_PREVIEW_S = 600;

/** Settings for finding units, and what they would find in the stretch on show. */
export function useFinder(shown: Stretch, enabled: boolean) {
  const [settings, setSettings] = useState<Values>({});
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
    { enabled, placeholderData: keepPreviousData },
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
  const run = useRuns().data?.find(({ id }) => id === start.data?.id);
  const blocked = !!query.error || start.isPending || (run && isUnfinished(run));
  const find = (recording_ids: number[] | null) =>
    start.mutate({ kind: "segment", settings, channel: shown.channel, recording_ids });
  if (!schema) return null;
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
      <Failure error={query.error ?? start.error} />
      <div className="stack tight">
        <div className="row">
          <button
            type="button"
            className="primary grow"
            disabled={blocked}
            onClick={() => find([shown.recording_id])}
          >
            In this recording
          </button>
          <button type="button" className="grow" disabled={blocked} onClick={() => find(null)}>
            In all
          </button>
        </div>
        <p className="muted small">
          Units that were imported, edited or labelled are never replaced, and those that you
          deleted stay deleted.
        </p>
      </div>
      {run && <RunOutcome run={run} />}
      <details>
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
