import { useMutation } from "@tanstack/react-query";
import { Plus, Sheet, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";
import { Editable } from "../accounts/Editable";
import { api, projectUrl, reply, type Schemas, upload } from "../api/client";
import { useProjectId } from "../api/queries";
import { announce, commit, save, usePending } from "../history/outbox";
import { useView } from "../shell/view";
import { Field, IconButton, InlineInput, Pager } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { FileButton } from "../ui/FileButton";
import { count, duration, hertz, whole } from "../ui/format";
import { Failure } from "../ui/states";
import { useUnits } from "../units/units";
import { type Recording, useRecordings } from "./recordings";

const PAGE = 50;

export function RecordingTable() {
  const project_id = useProjectId();
  const view = useView();
  const { all, fields } = useRecordings();
  const units = useUnits().all;
  const pending = usePending("field");
  const [newFields, setNewFields] = useState<string[]>([]);
  const [naming, setNaming] = useState(false);
  const page = Math.min(Number(view.get("page")) || 0, Math.ceil(all.length / PAGE) - 1);
  const columns = [...new Set([...fields, ...newFields])];
  const counts = useMemo(() => {
    const found = new Map<number, number>();
    for (const { recording_id } of units)
      found.set(recording_id, (found.get(recording_id) ?? 0) + 1);
    return found;
  }, [units]);
  const edit = useMutation({
    mutationFn: (request: Promise<Schemas["Saved"]>) => commit(project_id, request),
    onSuccess: ({ description }) => announce(`${description}. Ctrl+Z undoes it.`),
  });
  const valueIn = ({ id, fields }: Recording, field: string) =>
    pending.findLast((op) => op.recordingId === id && op.field === field)?.value ??
    (Object.hasOwn(fields, field) ? fields[field] : "");
  return (
    <section className="card stack">
      <Editable>
        <div className="row">
          <h2>{count(all.length, "recording")}</h2>
          <p className="grow muted small">
            {duration(all.reduce((sum, each) => sum + each.duration_s, 0))} in all
          </p>
          <button type="button" onClick={() => setNaming(true)}>
            <Plus />
            Add a column
          </button>
          <FileButton
            label="Import metadata"
            icon={Sheet}
            onFiles={([file]) =>
              edit.mutate(
                upload(projectUrl(project_id, "recordings/metadata", { name: file.name }), file),
              )
            }
          />
        </div>
        <Failure error={edit.error} />
        <div className="scroll">
          <table className="recordings">
            <thead>
              <tr>
                <th>Name</th>
                <th className="number">Length</th>
                <th className="number">Sample rate</th>
                <th className="number">Units</th>
                {columns.map((field) => (
                  <th key={field}>{field}</th>
                ))}
                <td />
              </tr>
            </thead>
            <tbody>
              {all.slice(page * PAGE, (page + 1) * PAGE).map((recording) => (
                <tr key={recording.id}>
                  <th scope="row">
                    <Link to={view.link(`recordings/${recording.id}`)}>{recording.name}</Link>
                  </th>
                  <td className="number">{duration(recording.duration_s)}</td>
                  <td className="number">
                    {recording.channels > 1 && `${recording.channels} × `}
                    {hertz(recording.rate_hz)}
                  </td>
                  <td className="number">{whole(counts.get(recording.id) ?? 0)}</td>
                  {columns.map((field) => (
                    <td key={field}>
                      <InlineInput
                        className="quiet"
                        aria-label={`${field} of ${recording.name}`}
                        placeholder="–"
                        value={valueIn(recording, field)}
                        onCommit={(value) =>
                          save(project_id, {
                            kind: "field",
                            recordingId: recording.id,
                            field,
                            value,
                            was: valueIn(recording, field),
                          })
                        }
                      />
                    </td>
                  ))}
                  <td className="number">
                    <IconButton
                      icon={Trash2}
                      label={`Remove ${recording.name}`}
                      onClick={() =>
                        edit.mutate(
                          reply(
                            api.DELETE("/api/projects/{project_id}/recordings/{recording_id}", {
                              params: { path: { project_id, recording_id: recording.id } },
                            }),
                          ),
                        )
                      }
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </Editable>
      <Pager
        page={page}
        size={PAGE}
        total={all.length}
        onPage={(next) => view.set({ page: next || null })}
      />
      {naming && (
        <FormDialog
          title="Add a column of metadata"
          action="Add"
          onSubmit={async (form) =>
            setNewFields([...newFields, (form.get("name") as string).trim()])
          }
          onClose={() => setNaming(false)}
        >
          <Field
            label="Name"
            hint="Such as site, date or singer. Units can then be grouped and coloured by it."
          >
            <input name="name" required pattern=".*\S.*" maxLength={100} />
          </Field>
        </FormDialog>
      )}
    </section>
  );
}
