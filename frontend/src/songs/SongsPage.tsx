import "./songs.css";
import { Music } from "lucide-react";
import { Link } from "react-router";
import { api, projectUrl, reply } from "../api/client";
import { useProjectQuery } from "../api/queries";
import { FindingsView } from "../figures/FindingsView";
import { LabelSetPicker } from "../labels/Labelling";
import { useLabelSets, useLabels } from "../labels/labels";
import { Page } from "../shell/Page";
import { Empty, Failure, Waiting } from "../ui/states";
import { useView } from "../workspace/view";
import { PassagePanel } from "./PassagePanel";
import { Phrases } from "./Phrases";
import { Similarity } from "./Similarity";
import { useSong, useSongEdits, useSongParams } from "./song";
import { Transcript } from "./Transcript";

const TABS = [
  ["transcript", "Transcript"],
  ["phrases", "Phrases and themes"],
  ["transitions", "Transitions"],
  ["models", "Nested model"],
  ["similarity", "Similarity"],
];

export function SongsPage() {
  const view = useView();
  const sets = useLabelSets();
  const { set, ready, of } = useLabels();
  const query = useSong();
  const { song } = query;
  const edits = useSongEdits();
  const tab = view.get("tab") ?? "transcript";
  const settings = {
    bout_gap_s: view.get("bout_gap_s"),
    fewest_repeats: view.get("fewest_repeats"),
  };
  if ((sets.data && !set) || (ready && !of.size) || song?.bouts.length === 0) {
    return (
      <Page title="Songs" tools={<LabelSetPicker />}>
        <Empty icon={Music} title="Songs are read from labels">
          <p>
            Once units have labels, this page finds their phrases and themes and compares the
            singers. The quickest way to labels is “Save as labels” under the tree.
          </p>
          <Link className="button primary" to={view.link("tree")}>
            Go to the tree
          </Link>
        </Empty>
      </Page>
    );
  }
  return (
    <Page
      title="Songs"
      sounds
      tools={<LabelSetPicker />}
      aside={song && tab === "transcript" && <PassagePanel song={song} edits={edits} />}
    >
      <nav className="row tabs" aria-label="Views of the songs">
        {TABS.map(([key, text]) => (
          <Link
            key={key}
            to={view.link("songs", { ...settings, tab: key })}
            aria-current={key === tab ? "page" : undefined}
          >
            {text}
          </Link>
        ))}
      </nav>
      <Failure error={edits.error} />
      {!song || query.error ? (
        <Waiting query={query} />
      ) : tab === "transcript" ? (
        <Transcript song={song} />
      ) : (
        <div className="scroll">
          <div className="stack column">
            {tab === "phrases" && <Phrases song={song} edits={edits} />}
            {(tab === "transitions" || tab === "models") && <Found of={tab} />}
            {tab === "similarity" && <Similarity />}
          </div>
        </div>
      )}
    </Page>
  );
}

function Found({ of }: { of: "transitions" | "models" }) {
  const params = useSongParams();
  const query = useProjectQuery(["labels", "song", of, params], () =>
    reply(api.GET(`/api/projects/{project_id}/label-sets/{label_set_id}/song/${of}`, { params })),
  );
  if (!query.data) return <Waiting query={query} />;
  const { project_id, label_set_id } = params.path;
  return (
    <section className="card stack">
      <FindingsView
        findings={query.data}
        tableUrl={projectUrl(project_id, `label-sets/${label_set_id}/song/table.csv`, {
          ...params.query,
          of,
        })}
      />
    </section>
  );
}
