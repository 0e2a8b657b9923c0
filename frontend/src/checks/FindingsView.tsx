import { Link } from "react-router";
import type { Schemas } from "../api/client";
import { FindingsPlot } from "../figures/FindingsPlot";
import { useView } from "../shell/view";
import { type Clustering, useCutter } from "../tree/clustering";
import { count } from "../ui/format";
import { Notice } from "../ui/states";

export function FindingsView({
  clustering,
  findings,
}: {
  clustering: Clustering;
  findings: Schemas["Findings"];
}) {
  const view = useView();
  const setCut = useCutter(clustering);
  const k = clustering.clusters.length;
  return (
    <>
      <p className="lead">{findings.conclusion}</p>
      {findings.cautions?.map((caution) => (
        <Notice key={caution} tone="caution">
          {caution}
        </Notice>
      ))}
      {findings.figures.map((figure) => (
        <FindingsPlot
          key={figure.title}
          figure={figure}
          height={"z" in figure ? 440 : 290}
          k={k}
          onK={setCut}
        />
      ))}
      <p className="muted">
        <strong>How to read it.</strong> {findings.how_to_read}
      </p>
      {findings.figures.some((figure) => "series" in figure && figure.x_is_k) && (
        <p className="muted">
          The red line is where <Link to={view.link("tree")}>the tree</Link> is cut, at{" "}
          {count(k, "cluster")}. Click the curve to move it.
        </p>
      )}
    </>
  );
}
