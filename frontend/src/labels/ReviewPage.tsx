import { ListChecks } from "lucide-react";
import { useEffect, useEffectEvent, useRef } from "react";
import { api, reply, type Schemas } from "../api/client";
import { useProjectId, useProjectQuery } from "../api/queries";
import { Page } from "../shell/Page";
import { playKeys } from "../sound/player";
import { PlayThumb } from "../sound/Thumb";
import { type Clustering, useClustering } from "../tree/clustering";
import { RunPicker, WithoutClustering } from "../tree/RunPicker";
import { clamp, count } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { Empty, Waiting } from "../ui/states";
import { Inspector } from "../units/Inspector";
import { useSelection } from "../units/selection";
import { lookUp, type Unit, useUnits } from "../units/units";
import { Labelling } from "./Labelling";
import { useLabels } from "./labels";

type Dispute = Schemas["Dispute"];

export function ReviewPage() {
  const clustering = useClustering();
  return clustering ? <Queue clustering={clustering} /> : <WithoutClustering title="Review" />;
}

function Queue({ clustering }: { clustering: Clustering }) {
  const projectId = useProjectId();
  const labels = useLabels();
  const units = useUnits().byId;
  const { focus, only } = useSelection();
  const run_id = clustering.run.id;
  const label_set_id = labels.set?.id ?? 0;
  // Fetched once a visit, so that the list holds still while it is worked through.
  const query = useProjectQuery(
    ["fixed", "review", run_id, label_set_id],
    (path) =>
      reply(
        api.GET("/api/projects/{project_id}/runs/{run_id}/review", {
          params: { path: { ...path, run_id }, query: { label_set_id } },
        }),
      ),
    { enabled: !!labels.set, gcTime: 0 },
  );
  const queue = query.data?.filter(({ unit_id }) => units.has(unit_id)) ?? [];
  const at = queue.findIndex(({ unit_id }) => unit_id === focus);
  const go = (index: number) =>
    queue.length && only(queue[clamp(index, 0, queue.length - 1)].unit_id);
  const accept = (index: number) => {
    if (index < 0) return;
    labels.give([queue[index].unit_id], queue[index].suggestion);
    go(index + 1);
  };
  const begin = useEffectEvent(() => go(at));
  const first = queue[0]?.unit_id;
  useEffect(() => void (first && begin()), [first]);
  useKeys({
    ...playKeys(projectId, () =>
      at < 0 ? [] : lookUp([queue[at].unit_id, ...queue[at].like.slice(0, 2)], units),
    ),
    ArrowUp: () => go(at - 1),
    ArrowDown: () => go(at + 1),
    Enter: () => accept(at),
  });

  return (
    <Page title="Review" sounds tools={<RunPicker />} aside={queue.length > 0 && <Inspector />}>
      {query.isLoading || query.error ? (
        <Waiting query={query} />
      ) : !queue.length ? (
        <Empty icon={ListChecks} title="Nothing to review">
          <p>
            {labels.set
              ? `No unit in “${labels.set.name}” sounds more like another type than its own.`
              : "Once units have labels, those that sound more like another type are listed here."}
          </p>
        </Empty>
      ) : (
        <>
          <p className="muted small">
            {count(queue.length, "unit")} sounding more like another type, the clearest first.{" "}
            <kbd>Space</kbd> plays, <kbd>Enter</kbd> accepts, <kbd>↓</kbd> keeps your label.
          </p>
          <ul className="card plain-list scroll grow disputes" aria-label="Review queue">
            {queue.map((dispute, index) => (
              <DisputeRow
                key={dispute.unit_id}
                dispute={dispute}
                units={units}
                scale_s={clustering.scale_s}
                current={index === at}
                onAccept={() => accept(index)}
              />
            ))}
          </ul>
        </>
      )}
      <Labelling unitIds={at < 0 ? [] : [queue[at].unit_id]} onLabelled={() => go(at + 1)} />
    </Page>
  );
}

function DisputeRow(props: {
  dispute: Dispute;
  units: Map<number, Unit>;
  scale_s: number;
  current: boolean;
  onAccept: () => void;
}) {
  const { dispute, units, scale_s, current } = props;
  const { unit_id, label, suggestion, against, among } = dispute;
  const now = useLabels().of.get(unit_id);
  const ref = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (current) ref.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  const thumb = {
    scale_s,
    width: 92,
    height: 72,
    onPick: () => useSelection.getState().only(unit_id),
  };
  return (
    <li ref={ref} className="dispute" aria-current={current}>
      <PlayThumb unit={units.get(unit_id) as Unit} {...thumb} />
      <div className="grow">
        <p>
          Labelled <strong>{label}</strong>
        </p>
        <p className="muted small">
          {among > 1 ? `${against} of the ${among} most alike are` : "The most alike is"}{" "}
          <strong>{suggestion}</strong>
        </p>
      </div>
      <div className="row tight">
        {lookUp(dispute.like, units)
          .slice(0, 3)
          .map((unit) => (
            <PlayThumb key={unit.id} unit={unit} {...thumb} />
          ))}
      </div>
      <div className="row end verdict">
        {now === label ? (
          <button type="button" onClick={props.onAccept}>
            Accept
          </button>
        ) : (
          <span className="badge clip">{now ? `Now ${now}` : "Cleared"}</span>
        )}
      </div>
    </li>
  );
}
