import { useState } from "react";
import { projectUrl, type Schemas } from "../../api/client";
import { useProjectId } from "../../api/queries";
import {
  type Schema,
  SchemaFacts,
  SchemaFields,
  useSchemas,
  type Values,
} from "../../api/SchemaForm";
import { FindingsView } from "../../figures/FindingsView";
import { LabelSetPicker } from "../../labels/Labelling";
import { useLabelSets, useLabels } from "../../labels/labels";
import { type Clustering, useCutter } from "../../runs/clustering";
import { hasChanged, MadeFrom, useProvenance } from "../../runs/Provenance";
import { DeleteRun, RunOutcome } from "../../runs/RunOutcome";
import { analysesOf, isUsable, type RunOf, useRuns, useStartRun } from "../../runs/runs";
import { Field, Picker } from "../../ui/controls";
import { moment } from "../../ui/format";
import { useSettled } from "../../ui/hooks";
import { Failure, Notice, Waiting } from "../../ui/states";
import { Editable } from "../../workspace/Editable";
import { useKeptInUrl, useView } from "../../workspace/view";
import { type CheckKind, ofKind, useFindings } from "./checks";

/** One kind of check: the form that starts it, and its results for the current tree. */
export function CheckView({ clustering, kind }: { clustering: Clustering; kind: CheckKind }) {
  const view = useView();
  const schema = useSchemas()?.[kind.settings_schema];
  const { set } = useLabels();
  const [values, setValues] = useState<Values>({});
  const start = useStartRun(({ id }) => view.set({ result: id }));
  const provenance = useProvenance();
  const runs = ofKind(analysesOf(useRuns().data, clustering.run.id), kind, set?.id);
  const run =
    runs.find(({ id }) => id === Number(view.get("result"))) ??
    runs.find((each) => !hasChanged(provenance(each))) ??
    runs[0];
  const lacksLabels = kind.needs_labels && !set;
  return (
    <>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          start.mutate({
            kind: "analysis",
            run_id: clustering.run.id,
            settings: { ...values, kind: kind.kind } as Schemas["AnalysisRequest"]["settings"],
            label_set_id: kind.needs_labels ? set?.id : null,
            cut: clustering.cutText,
          });
        }}
      >
        <div className="row">
          <h2 className="grow">{kind.title}</h2>
          {kind.needs_labels && <LabelSetPicker />}
          <Editable>
            <button
              type="submit"
              className={run ? "" : "primary"}
              disabled={lacksLabels || start.isPending}
            >
              {run ? "Run again" : "Run this check"}
            </button>
          </Editable>
        </div>
        <p className="muted">{kind.question}</p>
        {lacksLabels && (
          <Notice>
            This check needs labels. Import a table that has some, or label units yourself.
          </Notice>
        )}
        {schema && (
          <details>
            <summary>Settings</summary>
            <SchemaFields
              schema={schema}
              names={Object.keys(schema.properties ?? {}).filter((name) => name !== "kind")}
              values={values}
              implied={{ k: clustering.clusters.length, method: clustering.result.recipe.method }}
              onChange={setValues}
            />
          </details>
        )}
        <Failure error={start.error} />
      </form>
      {run && (
        <section className="card stack" aria-label="Result">
          <div className="row">
            <Picker
              label="Result"
              value={run.id}
              options={runs.map((each) => [
                each.id,
                `Run ${each.id} · ${hasChanged(provenance(each)) ? "out of date" : moment(each.created_at)}`,
              ])}
              onChange={(result) => view.set({ result })}
            />
            <span className="grow" />
            <DeleteRun run={run} />
          </div>
          {isUsable(run) ? (
            <Result clustering={clustering} run={run} kind={kind} schema={schema} />
          ) : (
            <RunOutcome run={run} />
          )}
        </section>
      )}
    </>
  );
}

function Result(props: {
  clustering: Clustering;
  run: RunOf<"analysis">;
  kind: CheckKind;
  schema?: Schema;
}) {
  const { run, kind } = props;
  const projectId = useProjectId();
  const [weight, setWeight] = useState(Number(useView().get("weight")) || 1);
  const penalty_weight = useSettled(weight, 100);
  useKeptInUrl({ weight: weight === 1 ? null : weight });
  const setCut = useCutter(props.clustering);
  const query = useFindings(run.id, penalty_weight);
  const labelSet = useLabelSets().data?.find(({ id }) => id === run.request.label_set_id);
  const { kind: _kind, ...settings } = run.request.settings;
  if (!query.data) return <Waiting query={query} />;
  return (
    <>
      <MadeFrom run={run}>
        {hasChanged(props.clustering.run.provenance)
          ? "Find types again, and check the new tree."
          : "Run it again to take the changes in."}
      </MadeFrom>
      <FindingsView
        findings={query.data}
        tableUrl={projectUrl(projectId, `runs/${run.id}/findings.csv`, { penalty_weight })}
        k={props.clustering.clusters.length}
        onK={setCut}
      />
      {kind.has_penalty && (
        <Field
          label={`Penalty weight: ${weight}`}
          hint="1 is plain BIC. Raise it to ask more of each extra type or part. It needs no new run."
        >
          <input
            type="range"
            min={-1}
            max={2}
            step={0.05}
            value={Math.log10(weight)}
            aria-valuetext={String(weight)}
            onChange={(event) =>
              setWeight(Number((10 ** event.target.valueAsNumber).toPrecision(2)))
            }
          />
        </Field>
      )}
      <details>
        <summary>Settings used</summary>
        <SchemaFacts
          schema={props.schema}
          values={labelSet ? { ...settings, "Label set": labelSet.name } : settings}
        />
      </details>
    </>
  );
}
