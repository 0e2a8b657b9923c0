import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { projectUrl } from "../api/client";
import { useProjectId } from "../api/queries";
import { type LabelSet, useLabelSets, useLabels } from "../labels/labels";
import { Page } from "../shell/Page";
import { type Clustering, useClustering } from "../tree/clustering";
import { RunPicker } from "../tree/RunPicker";
import { Check, type Option, Picker, Select } from "../ui/controls";
import { count } from "../ui/format";
import { ProjectSettings } from "./ProjectSettings";

const FORMATS: Option[] = [
  ["csv", "CSV"],
  ["xlsx", "Excel workbook"],
  ["raven", "Raven selection tables"],
  ["audacity", "Audacity labels"],
  ["textgrid", "Praat TextGrids"],
];

const WRITE_UPS = [
  [
    "report",
    "Report",
    "One page that opens offline: the types with sound, the tree, the evidence, measurements and methods.",
  ],
  [
    "supplement",
    "Supplement",
    "The report, with the units and settings from which anyone can repeat the run.",
  ],
];

const OF_A_RUN = [
  ["clusters", "Clusters", "CSV: each unit’s cluster, its fit, the runner-up and the margin."],
  ["tree", "Tree", "Newick, for R’s ape, FigTree or iTOL. Leaves are named by unit id."],
  [
    "distances",
    "Distances",
    "The distance between every two units (in a very large run, its landmarks), as a NumPy .npz file.",
  ],
  ["features", "Features", "What the models saw of each unit, as a NumPy .npz file."],
  ["models", "Models", "One hidden Markov model a cluster, ready to load into hmmlearn."],
];

function Offer(props: { title: string; about: string; url: string; children?: ReactNode }) {
  return (
    <li className="row">
      <div className="grow">
        <h3>{props.title}</h3>
        <p className="muted small">{props.about}</p>
      </div>
      {props.children}
      <a
        className="button"
        download
        href={props.url}
        aria-label={`Download ${props.title.toLowerCase()}`}
      >
        <Download />
        Download
      </a>
    </li>
  );
}

/** Of the labels last saved from the run, since they hold any corrections, or else of its cut. */
function WriteUp({ clustering, sets }: { clustering: Clustering; sets: LabelSet[] }) {
  const { run, clusters, cutText } = clustering;
  const projectId = useProjectId();
  const [picked, setPicked] = useState<string>();
  const options: Option[] = [
    ...sets
      .filter(({ from_run }) => from_run === run.id)
      .map(({ id, name }) => [id, `Labels: ${name}`] as const)
      .reverse(),
    ["cut", `The tree, cut into ${count(clusters.length, "cluster")}`],
  ];
  const types = picked ?? String(options[0][0]);
  return (
    <section className="card stack">
      <div className="row">
        <h2 className="grow">Write up run {run.id}</h2>
        {options.length > 1 && (
          <Picker label="Types from" value={types} options={options} onChange={setPicked} />
        )}
      </div>
      <ul className="plain-list offers">
        {WRITE_UPS.map(([path, title, about]) => (
          <Offer
            key={path}
            title={title}
            about={about}
            url={projectUrl(
              projectId,
              `runs/${run.id}/exports/${path}`,
              types === "cut" ? { cut: cutText } : { label_set_id: types },
            )}
          />
        ))}
      </ul>
    </section>
  );
}

export function ExportPage() {
  const projectId = useProjectId();
  const clustering = useClustering();
  const { set } = useLabels();
  const [format, setFormat] = useState("csv");
  const [omitted, setOmitted] = useState<string[]>([]);
  const [folders, setFolders] = useState<string>();
  const sets = useLabelSets().data ?? [];
  const labellings = sets.map(({ id, name }) => [`set:${id}`, name]);
  const atCut =
    clustering &&
    `run ${clustering.run.id}, cut into ${count(clustering.clusters.length, "cluster")}`;
  if (clustering)
    labellings.push([`run:${clustering.run.id}:${clustering.cutText}`, `From ${atCut}`]);
  const chosen = labellings.map(([value]) => value).filter((value) => !omitted.includes(value));
  const byType = folders ?? (set ? `set:${set.id}` : labellings[0]?.[0]);
  return (
    <Page title="Export" tools={<RunPicker />}>
      {clustering && <WriteUp key={clustering.run.id} clustering={clustering} sets={sets} />}
      <section className="card stack">
        <h2>Units and labels</h2>
        <div className="row wrap tools-row">
          {labellings.map(([value, text]) => (
            <Check
              key={value}
              checked={chosen.includes(value)}
              onChange={(on) =>
                (on || chosen.length > 1) &&
                setOmitted(on ? omitted.filter((each) => each !== value) : [...omitted, value])
              }
            >
              {text}
            </Check>
          ))}
        </div>
        <ul className="plain-list offers">
          <Offer
            title="Table"
            about="Every unit, with a column for each labelling ticked above. Formats that hold one recording come as a zip."
            url={projectUrl(projectId, "exports/units", { format, labelling: chosen })}
          >
            <Select aria-label="Format" value={format} options={FORMATS} onChange={setFormat} />
          </Offer>
          <Offer
            title="Clips"
            about="Each unit as a plain WAV file, in a folder a type."
            url={projectUrl(projectId, "exports/clips", { labelling: byType })}
          >
            {byType && (
              <Select
                aria-label="Folders by"
                value={byType}
                options={labellings.map(([value, text]) => [value, text])}
                onChange={setFolders}
              />
            )}
          </Offer>
        </ul>
      </section>
      {clustering && (
        <section className="card stack">
          <h2>From {atCut}</h2>
          <ul className="plain-list offers">
            {OF_A_RUN.map(([path, title, about]) => (
              <Offer
                key={path}
                title={title}
                about={about}
                url={projectUrl(projectId, `runs/${clustering.run.id}/exports/${path}`, {
                  cut: clustering.cutText,
                })}
              />
            ))}
          </ul>
        </section>
      )}
      <section className="card stack">
        <h2>The whole project</h2>
        <ul className="plain-list offers">
          <Offer
            title="Archive"
            about="Audio, units, labels, runs and history in one file, which any songtree opens."
            url={projectUrl(projectId, "archive")}
          />
          <ProjectSettings />
        </ul>
      </section>
    </Page>
  );
}
