import type { Schemas } from "../api/client";
import { Check, Field, InlineInput, type Option, Select } from "../ui/controls";
import { useSchemas } from "../ui/SchemaForm";
import { Notice } from "../ui/states";
import { useRecordings } from "./recordings";

type Reading = Schemas["Reading"];

const COLUMNS = [
  "onset_column",
  "offset_column",
  "duration_column",
  "file_column",
  "file_offset_column",
  "channel_column",
  "low_column",
  "high_column",
] as const;
const TIME_UNITS: Option[] = [
  ["s", "Seconds"],
  ["ms", "Milliseconds"],
  ["min", "Minutes"],
  ["samples", "Samples"],
];
const FILES_SHOWN = 30;

interface Props {
  preview: Schemas["TablePreview"];
  /** The corrections made so far. */
  asked: Reading;
  onChange: (changes: Reading) => void;
}

export function ReadingForm({ preview, asked, onChange }: Props) {
  const { reading, problem, rows } = preview;
  const titles = useSchemas()?.Reading.properties;
  const recordings = useRecordings().all.map(({ name }) => [name, name] as const);
  const labels = reading.label_columns ?? [];
  const choice = (key: keyof Reading, options: Option[], unsettled = false) => (
    <Field key={key} label={titles?.[key].title ?? key}>
      <Select
        value={unsettled && asked[key] == null ? "" : String(reading[key] ?? "")}
        options={options.some(([value]) => value === "") ? options : [["", "Choose…"], ...options]}
        onChange={(value) => onChange({ [key]: value || (key.endsWith("_column") ? "" : null) })}
      />
    </Field>
  );
  const files = Object.entries(preview.files).sort(
    ([a], [b]) => Number(problem?.includes(b)) - Number(problem?.includes(a)),
  );
  return (
    <div className="stack">
      {problem && <Notice tone="caution">{problem}</Notice>}
      {preview.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      {preview.label_columns.length > 0 && (
        <fieldset>
          <legend>Columns to keep as label sets</legend>
          <div className="row wrap label-columns">
            {preview.label_columns.map((column) => (
              <Check
                key={column}
                checked={labels.includes(column)}
                onChange={(on) =>
                  onChange({
                    label_columns: on
                      ? [...labels, column]
                      : labels.filter((each) => each !== column),
                  })
                }
              >
                {column}
              </Check>
            ))}
          </div>
        </fieldset>
      )}
      {rows.length > 0 && (
        <table className="small">
          <thead>
            <tr>
              <th>Recording</th>
              <th className="number">Start (s)</th>
              <th className="number">End (s)</th>
              {labels.map((column) => (
                <th key={column}>{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, 4).map((row) => (
              <tr key={row.line}>
                <td>{row.recording}</td>
                <td className="number">{row.onset_s.toFixed(3)}</td>
                <td className="number">{row.offset_s.toFixed(3)}</td>
                {labels.map((column) => (
                  <td key={column}>{row.labels[column]}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {preview.columns.length > 0 && (
        <details open={!!problem || Object.keys(asked).some((key) => key !== "label_columns")}>
          <summary>Correct the columns, time unit or recordings</summary>
          <div className="fields compact">
            {preview.tiers.length > 1 &&
              choice(
                "tier",
                preview.tiers.map((tier) => [tier, tier]),
              )}
            {choice("time_unit", TIME_UNITS, !!problem)}
            {!reading.file_column && choice("recording", recordings)}
            {COLUMNS.map((key) =>
              choice(key, [
                ["", "None"],
                ...preview.columns.map((column) => [column, column] as const),
              ]),
            )}
            {choice("frequency_unit", [
              ["Hz", "Hz"],
              ["kHz", "kHz"],
            ])}
            {reading.file_column &&
              choice("times_from", [
                ["recording", "Each recording"],
                ["sequence", "The first recording"],
              ])}
            {(reading.time_unit === "samples" || reading.rate_hz) && (
              <Field label={titles?.rate_hz.title ?? ""}>
                <InlineInput
                  type="number"
                  min={1}
                  value={String(reading.rate_hz ?? "")}
                  onCommit={(text) => onChange({ rate_hz: Number(text) || null })}
                />
              </Field>
            )}
            {files.slice(0, FILES_SHOWN).map(([file, recording]) => (
              <Field key={file} label={`“${file}” is`}>
                <Select
                  value={asked.recordings?.[file] ?? recording ?? ""}
                  options={[["", "Found by name"], ...recordings]}
                  onChange={(name) =>
                    onChange({ recordings: { ...asked.recordings, [file]: name } })
                  }
                />
              </Field>
            ))}
          </div>
        </details>
      )}
    </div>
  );
}
