import { Check as Tick } from "lucide-react";
import { Link } from "react-router";
import { api, reply } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { analysesOf, useRuns } from "../runs/runs";
import { Page } from "../shell/Page";
import { useView } from "../shell/view";
import { type Clustering, useClustering } from "../tree/clustering";
import { RunPicker, WithoutClustering } from "../tree/RunPicker";
import { Waiting } from "../ui/states";
import { CheckView } from "./CheckView";
import { useCheckKinds } from "./checks";
import { FindingsView } from "./FindingsView";

const MATRIX = { kind: "distances", title: "Distances between all units", needs_labels: false };

export function ChecksPage() {
  const view = useView();
  const clustering = useClustering();
  const kinds = useCheckKinds();
  const runs = useRuns().data;
  if (!clustering) return <WithoutClustering title="Checks" />;

  const finished = analysesOf(runs, clustering.run.id).filter(({ state }) => state === "done");
  const done = new Set<string | undefined>(finished.map(({ request }) => request.settings.kind));
  const current = view.get("check") ?? kinds.data?.[0].kind;
  const kind = kinds.data?.find((each) => each.kind === current);
  const all = [...(kinds.data ?? []), MATRIX];
  return (
    <Page title="Checks" tools={<RunPicker />}>
      <div className="list-detail">
        <nav className="card" aria-label="Checks">
          {[false, true].map((labelled) => (
            <div key={String(labelled)}>
              <h2>{labelled ? "With your labels" : "From the sounds alone"}</h2>
              {all
                .filter((each) => each.needs_labels === labelled)
                .map((each) => (
                  <Link
                    key={each.kind}
                    className="row"
                    to={view.link("checks", { check: each.kind })}
                    aria-current={each.kind === current ? "page" : undefined}
                  >
                    <span className="grow">{each.title}</span>
                    {done.has(each.kind) && (
                      <Tick role="img" aria-label="done" aria-hidden={false} />
                    )}
                  </Link>
                ))}
            </div>
          ))}
        </nav>
        <div className="stack">
          {!kinds.data && <Waiting query={kinds} />}
          {kinds.data &&
            (kind ? (
              <CheckView
                key={`${clustering.run.id} ${kind.kind}`}
                clustering={clustering}
                kind={kind}
              />
            ) : (
              <Distances clustering={clustering} />
            ))}
        </div>
      </div>
    </Page>
  );
}

function Distances({ clustering }: { clustering: Clustering }) {
  const run_id = clustering.run.id;
  const query = useProjectQuery(["fixed", "distance-map", run_id], (path) =>
    reply(
      api.GET("/api/projects/{project_id}/runs/{run_id}/distance-map", {
        params: { path: { ...path, run_id } },
      }),
    ),
  );
  if (!query.data) return <Waiting query={query} />;
  return (
    <section className="card stack">
      <FindingsView findings={query.data} />
    </section>
  );
}
