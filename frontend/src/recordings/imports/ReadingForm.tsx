import { Fragment } from "react";
import type { Schemas } from "../../api/client";
import { Check } from "../../ui/controls";
import { count, hertz } from "../../ui/format";
import { Notice } from "../../ui/states";
import { ReadingFields } from "./ReadingFields";
import type { Reading } from "./tableBatch";

type Answer = Schemas["Answer"];

interface Props {
  table: Schemas["TableRead"];
  /** The corrections made so far. */
  asked: Reading;
  /** How many other tables wait for the same answer. */
  others: (answer: Answer) => number;
  onChange: (changes: Reading) => void;
  onAnswerAll: (answer: Answer) => void;
}

export function ReadingForm({ table, asked, others, onChange, onAnswerAll }: Props) {
  const labels = table.reading.label_columns ?? [];
  return (
    <div className="stack">
      {table.problem && (
        <Notice tone="caution">
          <p>{table.problem}</p>
          <div className="row wrap answers">
            {table.answers.map((answer) => (
              <Fragment key={answer.text}>
                <button type="button" onClick={() => onChange(answer.reading)}>
                  {answer.text}
                </button>
                {others(answer) > 0 && (
                  <button type="button" className="quiet" onClick={() => onAnswerAll(answer)}>
                    …and in {count(others(answer), "other table")}
                  </button>
                )}
              </Fragment>
            ))}
          </div>
        </Notice>
      )}
      {table.notes.length > 0 && (
        <Notice>
          {table.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
      {table.label_columns.length > 0 && (
        <fieldset>
          <legend>Columns to keep as label sets</legend>
          <div className="row wrap label-columns">
            {table.columns
              .filter((column) => table.label_columns.includes(column))
              .map((column) => (
                <Check
                  key={column}
                  checked={(asked.label_columns ?? labels).includes(column)}
                  onChange={(on) => {
                    const rest = (asked.label_columns ?? labels).filter((each) => each !== column);
                    onChange({ label_columns: on ? [...rest, column] : rest });
                  }}
                >
                  {column}
                </Check>
              ))}
          </div>
        </fieldset>
      )}
      {table.rows.length > 0 && <FirstRows rows={table.rows.slice(0, 4)} labels={labels} />}
      <ReadingFields table={table} asked={asked} onChange={onChange} />
    </div>
  );
}

function FirstRows({ rows, labels }: { rows: Schemas["PreviewRow"][]; labels: string[] }) {
  const hasBands = rows.some((row) => row.high_hz);
  return (
    <table className="small">
      <thead>
        <tr>
          <th>Recording</th>
          <th className="number">Start (s)</th>
          <th className="number">End (s)</th>
          {hasBands && <th>Band</th>}
          {labels.map((column) => (
            <th key={column}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.line}>
            <td>
              {row.recording}
              {row.channel > 0 && `, channel ${row.channel + 1}`}
            </td>
            <td className="number">{row.onset_s.toFixed(3)}</td>
            <td className="number">{row.offset_s.toFixed(3)}</td>
            {hasBands && (
              <td className="nowrap">
                {row.high_hz && `${hertz(row.low_hz ?? 0)} – ${hertz(row.high_hz)}`}
              </td>
            )}
            {labels.map((column) => (
              <td key={column}>{row.labels[column]}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
