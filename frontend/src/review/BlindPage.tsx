import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { useProjectId } from "../api/queries";
import { LabelBar } from "../labels/LabelBar";
import { type Labels, useLabelSets, useLabelsOf } from "../labels/labels";
import { NotFound } from "../shell/NotFound";
import { Personal } from "../shell/Personal";
import { SaveStatus } from "../shell/SaveStatus";
import { DisplayMenu } from "../sound/DisplayMenu";
import { play, playKeys } from "../sound/player";
import { SpeedPicker } from "../sound/SpeedPicker";
import { clamp } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { Empty, Waiting } from "../ui/states";
import { UnitFigure } from "../units/UnitFigure";
import { useProject } from "../workspace/project";
import { lookUp, type Unit, useUnits } from "../workspace/units";
import { useKeptInUrl, useView } from "../workspace/view";

/** A second observer's page. It loads no clusters and no other labels, and hides times and files. */
export function BlindPage() {
  const id = Number(useParams().labelSetId);
  const sets = useLabelSets();
  const units = useUnits();
  const labels = useLabelsOf(sets.data?.find((set) => set.id === id));
  if (sets.data && !labels.set?.sample)
    return <NotFound reason="This blind sample does not exist." />;
  if (!labels.ready || !units.ready) return <Waiting query={sets.error ? sets : units} />;
  return <Session labels={labels} sample={lookUp(labels.set?.sample ?? [], units.byId)} />;
}

function Session({ labels, sample }: { labels: Labels; sample: Unit[] }) {
  const projectId = useProjectId();
  const view = useView();
  const confined = useProject().blind_set_id;
  const firstOpen = sample.findIndex(({ id }) => !labels.of.has(id));
  const [at, setAt] = useState(() =>
    clamp(
      (Number(view.get("at")) || (firstOpen < 0 ? Number.POSITIVE_INFINITY : firstOpen + 1)) - 1,
      0,
      sample.length,
    ),
  );
  useKeptInUrl({ at: at + 1 });
  const unit: Unit | undefined = sample[at];
  const done = sample.filter(({ id }) => labels.of.has(id)).length;
  const go = (index: number) => {
    const next = clamp(index, 0, sample.length);
    setAt(next);
    play(projectId, sample.slice(next, next + 1));
  };
  useKeys({
    ...playKeys(projectId, () => (unit ? [unit] : [])),
    ArrowLeft: () => go(at - 1),
    ArrowRight: () => go(at + 1),
  });
  return (
    <main className="blind">
      <title>Blind labelling · songtree</title>
      <header className="row">
        <h1 className="grow clip">{labels.set?.name}</h1>
        <SpeedPicker />
        <DisplayMenu />
        <SaveStatus />
      </header>
      <div className="row">
        <progress className="grow" value={done} max={sample.length} aria-label="Labelled so far" />
        <span className="muted small nowrap">
          {done} of {sample.length} labelled
        </span>
      </div>
      <section className="card stack">
        {unit ? (
          <>
            <UnitFigure unit={unit} title={`Sound ${at + 1} of ${sample.length}`} height={340} />
            <LabelBar labels={labels} unitIds={[unit.id]} onLabelled={() => go(at + 1)} />
          </>
        ) : (
          <Empty
            icon={CircleCheck}
            title={firstOpen < 0 ? "All labelled. Thank you." : "That was the last one"}
          >
            {firstOpen < 0 ? (
              !confined && (
                <Link
                  className="button primary"
                  to={view.link("compare", {
                    rows: view.get("set") && `set:${view.get("set")}`,
                    columns: `set:${labels.set?.id}`,
                  })}
                >
                  Leave blind mode and compare
                </Link>
              )
            ) : (
              <button type="button" onClick={() => go(firstOpen)}>
                Go to the first without a label
              </button>
            )}
          </Empty>
        )}
      </section>
      <div className="row">
        <button type="button" disabled={at === 0} onClick={() => go(at - 1)}>
          Previous
        </button>
        <button type="button" disabled={!unit} onClick={() => go(at + 1)}>
          Next
        </button>
        <p className="grow muted clip">
          {unit && labels.of.has(unit.id)
            ? `Your label: ${labels.of.get(unit.id)}`
            : "Clusters and other people’s labels are hidden."}
        </p>
        <Personal />
      </div>
    </main>
  );
}
