import { ListChecks } from "lucide-react";
import { api, reply } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { LabelSetPicker } from "../labels/Labelling";
import { useLabels } from "../labels/labels";
import { useClusteringState } from "../runs/clustering";
import { isUsable, type RunOf, runsOf, useRuns } from "../runs/runs";
import { Page } from "../shell/Page";
import { Picker } from "../ui/controls";
import { count } from "../ui/format";
import { Empty, Waiting } from "../ui/states";
import { Inspector } from "../units/Inspector";
import { lookUp, useUnits } from "../workspace/units";
import { useView } from "../workspace/view";

import { ReviewQueue } from "./ReviewQueue";
import { SuggestionQueue } from "./SuggestionQueue";

export function ReviewPage() {
  const view = useView();
  const state = useClusteringState();
  const { set, ready } = useLabels();
  const matches = runsOf("match", useRuns().data).filter(isUsable);
  const match: RunOf<"match"> | undefined =
    matches.find(({ id }) => id === Number(view.get("match"))) ??
    (state.none ? matches[0] : undefined);
  const run = state.clustering?.run;
  const sources = [
    ...(run ? [["", `Labels that run ${run.id} disputes`] as const] : []),
    ...matches.map(({ id }) => [id, `Dictionary’s suggestions, run ${id}`] as const),
  ];
  const tools = sources.length > 0 && (
    <Picker
      label="Queue"
      value={match?.id ?? ""}
      options={sources}
      onChange={(id) => view.set({ match: id })}
    />
  );
  return (
    <Page title="Review" sounds tools={tools} aside={<Inspector />}>
      {match && set?.sample ? (
        <Empty icon={ListChecks} title="A blind sample takes no suggestions">
          <p>They would spoil it as a second opinion. Choose another label set.</p>
          <LabelSetPicker />
        </Empty>
      ) : match ? (
        (!set || ready) && <SuggestionQueue key={`${match.id} ${set?.id}`} match={match} />
      ) : run && set ? (
        <Disputes key={`${run.id} ${set.id}`} run_id={run.id} label_set_id={set.id} />
      ) : run || state.none ? (
        <Empty icon={ListChecks} title="Nothing to review yet">
          <p>
            Once you have labels and a tree, units that sound more like another type are listed
            here. So are a dictionary’s suggestions.
          </p>
        </Empty>
      ) : (
        <Waiting query={state} />
      )}
    </Page>
  );
}

function Disputes({ run_id, label_set_id }: { run_id: number; label_set_id: number }) {
  const units = useUnits();
  const { saved, ready } = useLabels();
  // Fetched once a visit, so that the list holds still while it is worked through.
  const query = useProjectQuery(
    ["fixed", "review", run_id, label_set_id],
    (path) =>
      reply(
        api.GET("/api/projects/{project_id}/runs/{run_id}/review", {
          params: { path: { ...path, run_id }, query: { label_set_id, limit: 200 } },
        }),
      ),
    { gcTime: 0 },
  );
  if (!query.data || !units.ready || !ready) return <Waiting query={query} />;
  // Types are followed by id, or accepting would bring back one that was renamed or merged since.
  const nameOf = new Map(saved.map(({ id, name }) => [id, name]));
  const items = query.data.flatMap(({ unit_id, against, among, like, ...dispute }) => {
    const suggestion = nameOf.get(dispute.suggestion_id);
    if (!suggestion) return [];
    return lookUp([unit_id], units.byId).map((unit) => ({
      unit,
      label: nameOf.get(dispute.label_id) ?? dispute.label,
      suggestion,
      like: lookUp(like, units.byId),
      reason: (
        <>
          {among > 1 ? `${against} of the ${among} most alike are` : "The most alike is"}{" "}
          <strong>{suggestion}</strong>
        </>
      ),
    }));
  });
  if (items.length)
    return (
      <ReviewQueue
        items={items}
        intro={`The ${count(items.length, "unit")} that sound most like another type.`}
      />
    );
  return (
    <Empty icon={ListChecks} title="Nothing to review">
      <p>No unit sounds more like another type than its own.</p>
      <LabelSetPicker />
    </Empty>
  );
}
