import { useCanEdit } from "../workspace/Editable";
import "./recordings.css";
import { ScanSearch } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { SchemaFields, useSchemas } from "../api/SchemaForm";
import { useClusteringState } from "../runs/clustering";
import { FindTypes } from "../runs/FindTypes";
import { RunOutcome } from "../runs/RunOutcome";
import { isUnfinished, runsOf, useRuns, useStartRun } from "../runs/runs";
import { LostRecordings } from "../shell/LostAudio";
import { Page } from "../shell/Page";
import { count } from "../ui/format";
import { Failure, Waiting } from "../ui/states";
import { type Recording, useRecordings } from "../workspace/recordings";
import { useUnits } from "../workspace/units";
import { useView } from "../workspace/view";
import { DropZone } from "./DropZone";
import { RecordingTable } from "./RecordingTable";
import { RemovedAudio } from "./RemovedAudio";
import { chosenIn, useFindSettings } from "./viewer/findSettings";

export function RecordingsPage() {
  const recordings = useRecordings();
  const units = useUnits();
  const { none } = useClusteringState();
  // Once shown, the form stays: it opens the tree when its run has finished.
  const [offered, setOffered] = useState(false);
  if (none && units.all.length > 0 && !offered) setOffered(true);
  const canEdit = useCanEdit();
  const used = new Set(units.all.map((unit) => unit.recording_id));
  const bare = units.ready ? recordings.all.filter(({ id, lost }) => !used.has(id) && !lost) : [];
  return (
    <Page title="Recordings">
      {recordings.ready ? (
        canEdit && <DropZone roomy={!recordings.all.length} />
      ) : (
        <Waiting query={recordings} />
      )}
      <LostRecordings />
      {canEdit && bare.length > 0 && <FindUnits recordings={bare} />}
      {canEdit && offered && units.all.length > 0 && (
        <section className="card stack next-step">
          <h2>Next: sort {count(units.all.length, "unit")} into types</h2>
          <FindTypes />
        </section>
      )}
      {recordings.all.length > 0 && <RecordingTable />}
      <RemovedAudio />
    </Page>
  );
}

function FindUnits({ recordings }: { recordings: Recording[] }) {
  const view = useView();
  const schema = useSchemas()?.SegmentSettings;
  const [settings, setSettings] = useFindSettings();
  const start = useStartRun();
  const run = runsOf("segment", useRuns().data).find(
    (each) => each.id === start.data?.id || isUnfinished(each),
  );
  return (
    <section className="card stack next-step">
      <h2>Next: find the units in {count(recordings.length, "recording")}</h2>
      <div className="plain-settings">
        {schema && (
          <SchemaFields
            schema={schema}
            names={["preset"]}
            values={settings}
            onChange={({ preset }) => setSettings({ preset })}
          />
        )}
        <button
          type="button"
          className="primary"
          disabled={start.isPending || (run && isUnfinished(run))}
          onClick={() =>
            start.mutate({
              kind: "segment",
              settings,
              recording_ids: recordings.map(({ id }) => id),
            })
          }
        >
          <ScanSearch />
          Find units
        </button>
      </div>
      {Object.keys(chosenIn(settings)).some((name) => name !== "preset") && (
        <p className="muted small">With the settings last used.</p>
      )}
      <Failure error={start.error} />
      {run && <RunOutcome run={run} />}
      <p className="muted small">
        Or{" "}
        <Link to={view.link(`recordings/${recordings[0].id}`, { find: 1 })}>
          try the settings on the spectrogram first
        </Link>
        , or drop in tables that you already have.
      </p>
    </section>
  );
}
