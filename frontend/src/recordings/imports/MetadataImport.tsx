import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { projectUrl, type Schemas, upload } from "../../api/client";
import { useProjectId } from "../../api/queries";
import { Check, Field, Select } from "../../ui/controls";
import { Dialog } from "../../ui/Dialog";
import { count, whole } from "../../ui/format";
import { Failure, Loading, Notice } from "../../ui/states";
import { announce, commit } from "../../workspace/editor/outbox";
import { ENCODINGS } from "./ReadingFields";

type Preview = Schemas["MetadataPreview"];
type Reading = { file_column?: string; sheet?: string; encoding?: string; keep_na?: boolean };

/** Shows what a sheet of metadata would change, takes corrections, and imports it. */
export function MetadataImport({ file, onClose }: { file: File; onClose: () => void }) {
  const projectId = useProjectId();
  const dialogId = useId();
  const [reading, setReading] = useState<Reading>({});
  const [overwrite, setOverwrite] = useState(false);
  const url = (path: string, more = {}) =>
    projectUrl(projectId, path, { name: file.name, ...reading, ...more });
  const { data, error, isFetching } = useQuery({
    queryKey: ["metadata preview", dialogId, reading],
    queryFn: ({ signal }) => upload<Preview>(url("recordings/metadata/preview"), file, { signal }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const run = useMutation({
    mutationFn: () =>
      commit(projectId, upload<Schemas["Saved"]>(url("recordings/metadata", { overwrite }), file)),
    onSuccess: ({ description }) => {
      announce(`${description}. Ctrl+Z undoes it.`);
      onClose();
    },
  });
  const change = (changes: Reading) => {
    // Leave to overwrite was given for the values that were on show.
    setOverwrite(false);
    setReading({ ...reading, ...changes });
  };
  const values = data ? data.filled + (overwrite ? data.clash_count : 0) : 0;
  return (
    <Dialog title={`Import metadata from ${file.name}`} wide onClose={onClose}>
      <div className="fields">
        {data && (
          <Field label="Column that names the recordings">
            <Select
              value={reading.file_column ?? data.file_column ?? ""}
              options={[
                ...((reading.file_column ?? data.file_column) ? [] : [["", "Choose…"] as const]),
                ...data.matches.map(
                  ([name, found]) => [name, `${name} (names ${whole(found)})`] as const,
                ),
              ]}
              onChange={(file_column) => change({ file_column })}
            />
          </Field>
        )}
        {data && data.sheets.length > 1 && (
          <Field label="Sheet">
            <Select
              value={data.sheet}
              options={data.sheets.map((name) => [name, name])}
              onChange={(sheet) => change({ sheet, file_column: undefined })}
            />
          </Field>
        )}
        {(data || error) && !/\.xlsx$/i.test(file.name) && (
          <Field label="Text encoding" hint="Choose one if letters look wrong.">
            <Select
              options={[["", "Automatic"], ...ENCODINGS]}
              value={reading.encoding ?? ""}
              onChange={(name) => change({ encoding: name || undefined, file_column: undefined })}
            />
          </Field>
        )}
      </div>
      <Failure error={error} />
      {!data && !error && <Loading />}
      {data && (
        <div className="stack scroll sheet-preview">
          {data.problem ? (
            <Notice tone="caution">{data.problem.replace(" (file_column)", " above")}</Notice>
          ) : (
            <FirstRows preview={data} />
          )}
          {data.notes.map((note) => (
            <Notice key={note}>{note}</Notice>
          ))}
          {data.na_cells > 0 && (
            <Check checked={!!reading.keep_na} onChange={(keep_na) => change({ keep_na })}>
              Keep “NA” as text in {count(data.na_cells, "cell")}. Otherwise it means empty.
            </Check>
          )}
          <Unmatched preview={data} />
          {data.clash_count > 0 && (
            <section className="stack tight">
              <h3>{count(data.clash_count, "value")} already here would differ from the sheet’s</h3>
              <Check checked={overwrite} onChange={setOverwrite}>
                Overwrite with the sheet’s. Otherwise what is here stays.
              </Check>
              <Rows
                heads={["Recording", "Column", "Here", "In the sheet"]}
                rows={data.clashes.map((c) => [c.recording, c.column, c.present, c.in_sheet])}
                total={data.clash_count}
              />
            </section>
          )}
        </div>
      )}
      <Failure error={run.error} />
      <div className="row end">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button
          type="button"
          className="primary"
          disabled={!values || isFetching || run.isPending}
          onClick={() => run.mutate()}
        >
          {values ? `Import ${count(values, "value")}` : "Nothing to import"}
        </button>
      </div>
    </Dialog>
  );
}

function FirstRows({ preview }: { preview: Preview }) {
  const { recordings, without_row, columns, rows } = preview;
  return (
    <section className="stack tight">
      <h3>
        Rows for {count(recordings, "recording")}
        {without_row > 0 && `, and none for ${whole(without_row)}`}
      </h3>
      <Rows
        heads={["Goes to", ...columns]}
        rows={rows.map(([name, values]) => [name, ...values])}
        total={recordings}
      />
    </section>
  );
}

function Unmatched({ preview }: { preview: Preview }) {
  const { unmatched, unmatched_count } = preview;
  if (!unmatched_count) return null;
  return (
    <section className="stack tight">
      <h3>{count(unmatched_count, "name")} matching no recording will be left out</h3>
      <Rows
        heads={["In the sheet", "Row", "Did you mean"]}
        rows={unmatched.map(({ name, row, like }) => [name || "(empty)", `${row}`, like ?? ""])}
        total={unmatched_count}
      />
    </section>
  );
}

function Rows({ heads, rows, total }: { heads: string[]; rows: string[][]; total: number }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className="scroll sheet-rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {[...heads.entries()].map(([at, head]) => (
              <th key={at}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr key={JSON.stringify(cells)}>
              {[...cells.entries()].map(([at, cell]) => (
                <td key={at}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {total > rows.length && <p className="muted small">and {whole(total - rows.length)} more</p>}
    </div>
  );
}
