import { useMemo } from "react";
import { api, projectUrl, reply, type Schemas } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { FindingsView } from "../figures/FindingsView";
import { Plot, type PlotSpec, plain } from "../figures/Plot";
import { useClustering } from "../runs/clustering";
import { Tree } from "../runs/cuts/tree";
import { colour } from "../ui/colours";
import { Field, InlineInput, Select } from "../ui/controls";
import { clock } from "../ui/format";
import { Loading, Notice } from "../ui/states";
import { useRecordings } from "../workspace/recordings";
import { useView } from "../workspace/view";
import { useSongParams } from "./song";

type Comparison = Schemas["SongComparison"];

const LEVELS = [
  ["units", "Songs, unit by unit"],
  ["phrases", "Songs, phrase by phrase"],
  ["themes", "Songs, theme by theme"],
  ["renditions", "Renditions of each theme"],
] as const;

export function Similarity() {
  const view = useView();
  const { path, query: settings } = useSongParams();
  const { fields } = useRecordings();
  const run = useClustering()?.run;
  const weighted = !!run && !!view.get("beta");
  const query = {
    ...settings,
    level: (view.get("level") ?? "units") as Comparison["level"],
    field: view.get("field") ?? undefined,
    run_id: weighted ? run.id : undefined,
    beta: Number(view.get("beta")) || undefined,
  };
  const { data, error } = useProjectQuery(["labels", "song", "similarity", path, query], () =>
    reply(
      api.GET("/api/projects/{project_id}/label-sets/{label_set_id}/song/similarity", {
        params: { path, query },
      }),
    ),
  );
  return (
    <>
      <section className="card fields">
        <Field label="Compare">
          <Select value={query.level} options={LEVELS} onChange={(level) => view.set({ level })} />
        </Field>
        <Field
          label="Group by"
          hint={!fields.length && "Add a singer or year column under Recordings to group by it."}
        >
          <Select
            value={query.field ?? ""}
            options={[["", "No grouping"], ...fields.map((field) => [field, field] as const)]}
            onChange={(field) => view.set({ field })}
          />
        </Field>
        <Field label="A changed unit counts">
          <Select
            value={weighted ? 1 : ""}
            options={[
              ["", "Always the same"],
              ...(run ? [[1, "Less if it sounds alike"] as const] : []),
            ]}
            onChange={(beta) => view.set({ beta })}
          />
        </Field>
        {weighted && (
          <Field
            label="Strictness (β)"
            hint={`Uses the distances of run ${run.id}. Higher forgives less.`}
          >
            <InlineInput
              type="number"
              step="any"
              min={0}
              value={String(query.beta)}
              onCommit={(beta) => view.set({ beta: Number(beta) > 0 ? beta : 1 })}
            />
          </Field>
        )}
      </section>
      {error ? <Notice tone="caution">{error.message}</Notice> : !data && <Loading />}
      {data && (
        <>
          <section className="card stack">
            <FindingsView
              findings={data.findings}
              tableUrl={projectUrl(
                path.project_id,
                `label-sets/${path.label_set_id}/song/similarity.csv`,
                query,
              )}
            />
          </section>
          {data.tree.names.length > 1 && <GroupTree tree={data.tree} />}
          {data.medians.some(({ members }) => members > 1) && <Medians medians={data.medians} />}
        </>
      )}
    </>
  );
}

function GroupTree({
  tree: { names, linkage, cophenetic_correlation },
}: {
  tree: Comparison["tree"];
}) {
  const spec = useMemo((): PlotSpec => {
    const column = (index: number) => linkage.map((merge) => merge[index]);
    const tree = new Tree({ left: column(0), right: column(1), heights: column(2) });
    const place = (node: number) => tree.first[node] + (tree.size[node] - 1) / 2;
    const forks = linkage.map((_, merge) => {
      const node = names.length + merge;
      const [a, b] = tree.children(node);
      return {
        x: [tree.height(a), tree.height(node), tree.height(node), tree.height(b), null],
        y: [place(a), place(a), place(b), place(b), null],
      };
    });
    return {
      data: [
        {
          type: "scatter",
          mode: "lines",
          x: forks.flatMap(({ x }) => x),
          y: forks.flatMap(({ y }) => y),
          line: { color: colour(0) },
          hoverinfo: "x",
        },
      ],
      layout: {
        xaxis: { title: { text: "1 − similarity" }, rangemode: "tozero", fixedrange: true },
        yaxis: {
          tickvals: names.map((_, leaf) => tree.first[leaf]),
          ticktext: names.map(plain),
          showgrid: false,
          autorange: "reversed",
          fixedrange: true,
        },
      },
    };
  }, [names, linkage]);
  const fit =
    cophenetic_correlation === null
      ? ""
      : ` (cophenetic correlation ${cophenetic_correlation.toFixed(2)})`;
  return <Plot title={`Tree${fit}`} className="card" spec={spec} height={90 + 24 * names.length} />;
}

function Medians({ medians }: { medians: Comparison["medians"] }) {
  return (
    <section className="card stack">
      <h2>The most typical member of each group (set median)</h2>
      <table>
        <thead>
          <tr>
            <th>Group</th>
            <th className="number">Members</th>
            <th>Set median</th>
            <th className="number">Similarity within</th>
          </tr>
        </thead>
        <tbody>
          {medians.map(({ group, members, recording, onset_s, similarity_within }) => (
            <tr key={group}>
              <th scope="row">{group}</th>
              <td className="number">{members}</td>
              <td>
                {recording}, from {clock(onset_s)}
              </td>
              <td className="number">{similarity_within?.toFixed(2) ?? "–"}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
