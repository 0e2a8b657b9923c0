import "./recording-table.css";
import { useMutation } from "@tanstack/react-query";
import { Pencil, Plus, Sheet, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";
import { api, reply } from "../api/client";
import { useProjectId } from "../api/queries";
import { IconButton, InlineInput, Pager } from "../ui/controls";
import { FileButton } from "../ui/FileButton";
import { byName, count, duration, hertz, whole } from "../ui/format";
import { Failure } from "../ui/states";
import { Editable } from "../workspace/Editable";
import { announce, commit, save, usePending } from "../workspace/editor/outbox";
import { type Recording, useRecordings } from "../workspace/recordings";
import { useUnits } from "../workspace/units";
import { useView } from "../workspace/view";
import { AddColumn, columnKey, EditColumn, RenameRecording } from "./dialogs";
import { MetadataImport } from "./imports/MetadataImport";

const PAGE = 50;

export function RecordingTable() {
  const project_id = useProjectId();
  const view = useView();
  const { all, byId, fields } = useRecordings();
  const units = useUnits().all;
  const [newFields, setNewFields] = useState<string[]>([]);
  const [adding, setAdding] = useState(false);
  const [column, setColumn] = useState<string | null>(null);
  const [renaming, setRenaming] = useState<Recording | null>(null);
  const [sheet, setSheet] = useState<File | null>(null);
  // A removed row keeps its place, so that no other row's Remove slides under the pointer.
  const [removedHere, setRemovedHere] = useState<number[]>([]);
  const rows = useMemo(() => {
    const gone = removedHere.flatMap((id) => byId.get(id) ?? []).filter((each) => each.removed);
    return [...all, ...gone].sort((a, b) => byName(a.name, b.name));
  }, [all, byId, removedHere]);
  const page = Math.min(Number(view.get("page")) || 0, Math.ceil(rows.length / PAGE) - 1);
  const keys = new Set(fields.map(columnKey));
  const columns = [...new Set([...fields, ...newFields.filter((f) => !keys.has(columnKey(f)))])];
  const counts = useMemo(() => {
    const found = new Map<number, number>();
    for (const { recording_id } of units)
      found.set(recording_id, (found.get(recording_id) ?? 0) + 1);
    return found;
  }, [units]);
  const remove = useMutation({
    mutationFn: (recording_id: number) => {
      setRemovedHere((ids) => [...new Set([...ids, recording_id])]);
      const params = { path: { project_id, recording_id } };
      const path = "/api/projects/{project_id}/recordings/{recording_id}";
      return commit(project_id, reply(api.DELETE(path, { params })));
    },
    onSuccess: ({ description }) => announce(`${description}. Ctrl+Z undoes it.`),
  });
  return (
    <section className="card stack">
      <Editable>
        <div className="row">
          <h2>{count(all.length, "recording")}</h2>
          <p className="grow muted small">
            {duration(all.reduce((sum, each) => sum + each.duration_s, 0))} in all
          </p>
          <button type="button" onClick={() => setAdding(true)}>
            <Plus />
            Add a column
          </button>
          <FileButton label="Import metadata" icon={Sheet} onFiles={([file]) => setSheet(file)} />
        </div>
        <Failure error={remove.error} />
        <div className="scroll">
          <table className="recordings">
            <thead>
              <tr>
                <th>Name</th>
                <th className="number">Length</th>
                <th className="number">Sample rate</th>
                <th className="number">Units</th>
                {columns.map((field) => (
                  <th key={field} aria-label={field}>
                    <span className="row">
                      {field}
                      <IconButton
                        icon={Pencil}
                        label={`Rename or remove the column ${field}`}
                        onClick={() => setColumn(field)}
                      />
                    </span>
                  </th>
                ))}
                <td />
              </tr>
            </thead>
            <tbody>
              {rows.slice(page * PAGE, (page + 1) * PAGE).map((recording) =>
                recording.removed ? (
                  <tr key={recording.id} className="removed muted">
                    <th scope="row">
                      <s>{recording.name}</s>
                    </th>
                    <td colSpan={4 + columns.length} className="number small">
                      Removed
                    </td>
                  </tr>
                ) : (
                  <tr key={recording.id}>
                    <Cells
                      recording={recording}
                      units={counts.get(recording.id) ?? 0}
                      columns={columns}
                    />
                    <td className="number">
                      <IconButton
                        icon={Pencil}
                        label={`Rename ${recording.name}`}
                        onClick={() => setRenaming(recording)}
                      />
                      <IconButton
                        icon={Trash2}
                        label={`Remove ${recording.name}`}
                        onClick={({ detail }) => detail < 2 && remove.mutate(recording.id)}
                      />
                    </td>
                  </tr>
                ),
              )}
            </tbody>
          </table>
        </div>
      </Editable>
      <Pager
        page={page}
        size={PAGE}
        total={rows.length}
        onPage={(next) => view.set({ page: next || null })}
      />
      {adding && (
        <AddColumn
          columns={columns}
          onAdd={(name) => setNewFields([...newFields, name])}
          onClose={() => setAdding(false)}
        />
      )}
      {column !== null && (
        <EditColumn
          name={column}
          onChange={(to) => setNewFields(newFields.flatMap((f) => (f === column ? (to ?? []) : f)))}
          onClose={() => setColumn(null)}
        />
      )}
      {renaming && <RenameRecording recording={renaming} onClose={() => setRenaming(null)} />}
      {sheet && <MetadataImport file={sheet} onClose={() => setSheet(null)} />}
    </section>
  );
}

function Cells(props: { recording: Recording; units: number; columns: string[] }) {
  const { id, name, lost, fields, duration_s, channels, rate_hz } = props.recording;
  const projectId = useProjectId();
  const view = useView();
  const pending = usePending("field");
  const valueIn = (field: string) =>
    pending.findLast((op) => op.recordingId === id && op.field === field)?.value ??
    (Object.hasOwn(fields, field) ? fields[field] : "");
  return (
    <>
      <th scope="row">
        <Link to={view.link(`recordings/${id}`)}>{name}</Link>{" "}
        {lost && <span className="badge caution">Audio {lost}</span>}
      </th>
      <td className="number">{duration(duration_s)}</td>
      <td className="number">
        {channels > 1 && `${channels} × `}
        {hertz(rate_hz)}
      </td>
      <td className="number">{whole(props.units)}</td>
      {props.columns.map((field) => (
        <td key={field}>
          <InlineInput
            className="quiet"
            aria-label={`${field} of ${name}`}
            placeholder="–"
            value={valueIn(field)}
            onCommit={(value, was) =>
              save(projectId, { kind: "field", recordingId: id, field, value, was })
            }
          />
        </td>
      ))}
    </>
  );
}
