import "./dictionaries.css";
import { useMutation } from "@tanstack/react-query";
import { BookOpen, FolderOpen, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { projectUrl, type Schemas, upload } from "../../api/client";
import { refresh, useProjectId } from "../../api/queries";
import { SchemaFields, useSchemas, type Values } from "../../api/SchemaForm";
import { useLabels } from "../../labels/labels";
import { useClustering } from "../../runs/clustering";
import { chosenAmong, useLabellings } from "../../runs/labellings";
import { runsOf, useRuns, useStartRun } from "../../runs/runs";
import { Page } from "../../shell/Page";
import { Field, Select } from "../../ui/controls";
import { FormDialog } from "../../ui/Dialog";
import { FileButton } from "../../ui/FileButton";
import { Empty, Failure, Notice, Waiting } from "../../ui/states";
import { Editable } from "../../workspace/Editable";
import { rememberFinal } from "../../workspace/editor/outbox";
import { useProject } from "../../workspace/project";
import { useView } from "../../workspace/view";
import { DictionaryView } from "./DictionaryView";

export function DictionariesPage() {
  const projectId = useProjectId();
  const view = useView();
  const runs = useRuns();
  const [making, setMaking] = useState(false);
  const all = runsOf("dictionary", runs.data);
  const current = all.find(({ id }) => id === Number(view.get("dictionary"))) ?? all[0];
  const open = useMutation({
    mutationFn: (file: File) =>
      upload<Schemas["RunOut"]>(projectUrl(projectId, "dictionaries", { name: file.name }), file),
    onSuccess: async ({ id }) => {
      rememberFinal(projectId, "Adding a dictionary");
      await refresh(projectId, ["runs"]);
      view.set({ dictionary: id });
    },
  });
  const tools = (
    <div className="row">
      <Editable>
        <button type="button" onClick={() => setMaking(true)}>
          <Plus />
          New dictionary
        </button>
        <FileButton
          label="Import"
          icon={FolderOpen}
          accept=".npz"
          onFiles={([file]) => open.mutate(file)}
        />
      </Editable>
    </div>
  );
  return (
    <Page title="Dictionaries" tools={tools}>
      <Failure error={open.error} />
      {!runs.data && <Waiting query={runs} />}
      {runs.data && !current && (
        <Empty icon={BookOpen} title="No dictionary yet">
          <p>
            A dictionary learns your types from labels or clusters, and recognises them in new
            recordings, in this project or another. A few examples of each type are enough to start.
          </p>
        </Empty>
      )}
      {current && (
        <div className="list-detail">
          <nav className="card" aria-label="Dictionaries">
            <h2>In this project</h2>
            {all.map((run) => (
              <Link
                key={run.id}
                className="row"
                to={view.link("dictionaries", { dictionary: run.id })}
                aria-current={run === current ? "page" : undefined}
              >
                <span className="grow clip">{run.request.name}</span>
              </Link>
            ))}
          </nav>
          <DictionaryView key={current.id} run={current} />
        </div>
      )}
      {making && <NewDictionary onClose={() => setMaking(false)} />}
    </Page>
  );
}

function NewDictionary({ onClose }: { onClose: () => void }) {
  const view = useView();
  const options = useLabellings();
  const schema = useSchemas()?.DictionarySettings;
  const { set } = useLabels();
  const preset = useClustering()?.result.recipe.preset;
  const [picked, setLabelling] = useState(set && `set:${set.id}`);
  const labelling = chosenAmong(options, picked);
  const [settings, setSettings] = useState<Values>({ preset });
  const start = useStartRun(({ id }) => view.set({ dictionary: id }));
  const create = (form: FormData) =>
    start.mutateAsync({
      kind: "dictionary",
      name: form.get("name") as string,
      labelling: labelling ?? null,
      settings,
    });
  return (
    <FormDialog title="New dictionary" action="Learn the types" onSubmit={create} onClose={onClose}>
      <Field label="Name">
        <input name="name" required maxLength={200} defaultValue={`${useProject().name} types`} />
      </Field>
      {options.length ? (
        <Field label="Learn from">
          <Select value={labelling} options={options} onChange={setLabelling} />
        </Field>
      ) : (
        <Notice tone="caution">Label some units or find types first.</Notice>
      )}
      {schema && (
        <SchemaFields schema={schema} names={["preset"]} values={settings} onChange={setSettings} />
      )}
    </FormDialog>
  );
}
