import { useId } from "react";
import type { Schemas } from "../../api/client";
import { useLabelSets } from "../../labels/labels";
import { Field, InlineInput } from "../../ui/controls";
import { clock, count, whole } from "../../ui/format";
import type { Mode } from "./tableBatch";

type Proposal = Schemas["Proposal"];

const MODES: [Mode, string, string][] = [
  ["update", "Update the units", "It is a corrected version of what is here."],
  ["replace", "Make them exactly the table", "This also undoes corrections made in songtree."],
  ["observer", "Add as another person’s labels", "The units and their labels stay as they are."],
  ["new", "Add as new units", "Its rows are other sounds than those here."],
];
const KINDS = ["added", "moved", "relabelled", "removed"] as const;

export function summary(proposal: Proposal): string {
  const parts = KINDS.filter((kind) => proposal[kind]).map((k) => `${whole(proposal[k])} ${k}`);
  const labelled = proposal.matched - proposal.relabelled;
  if (proposal.new_label_sets.length && labelled > 0) parts.push(`${whole(labelled)} labelled`);
  if (proposal.kept) parts.push(`${count(proposal.kept, "correction")} made here kept`);
  return parts.length ? `${parts.join(", ")}.` : "Nothing changes.";
}

interface Props {
  outcome: Schemas["Outcome"];
  mode: Mode | null;
  onMode: (mode: Mode) => void;
  onLabelSets: (names: string[]) => void;
}

/** What to do with rows that meet units already here, and where their labels go. */
export function ImportChoice({ outcome: { choices }, mode, onMode, onLabelSets }: Props) {
  const id = useId();
  const sets = useLabelSets().data ?? [];
  const proposal = mode && choices[mode];
  const columns = Object.entries(proposal?.columns ?? {});
  const offered = MODES.filter(
    ([each]) =>
      choices[each] && (each !== "replace" || choices[each].token !== choices.update.token),
  );
  return (
    <>
      {offered.length > 1 && (
        <fieldset>
          <legend>These recordings have units already. What is this import?</legend>
          <div className="import-modes">
            {offered.map(([each, title, meaning]) => (
              <label key={each} className="card" data-chosen={each === mode}>
                <input
                  type="radio"
                  name={id}
                  checked={each === mode}
                  onChange={() => onMode(each)}
                />
                <span className="stack tight">
                  <strong>{title}</strong>
                  <span className="muted small">{meaning}</span>
                  <span className="small">{summary(choices[each])}</span>
                </span>
              </label>
            ))}
          </div>
        </fieldset>
      )}
      {sets.length > 0 && columns.length > 0 && (
        <div className="fields">
          {columns.map(([column, name]) => (
            <Field
              key={column}
              label={`Put “${column}” in the label set`}
              hint={sets.some((set) => set.name === name) ? "It is here already." : "It is new."}
            >
              <InlineInput
                list={`${id}-sets`}
                value={name}
                onCommit={(typed) =>
                  typed &&
                  onLabelSets(columns.map(([each, old]) => (each === column ? typed : old)))
                }
              />
            </Field>
          ))}
          <datalist id={`${id}-sets`}>
            {sets.map((set) => (
              <option key={set.id} value={set.name} />
            ))}
          </datalist>
        </div>
      )}
      {offered.length > 1 && proposal && proposal.examples.length > 0 && (
        <ChangeList proposal={proposal} />
      )}
    </>
  );
}

function ChangeList({ proposal }: { proposal: Proposal }) {
  const { examples } = proposal;
  const total = KINDS.reduce((sum, kind) => sum + proposal[kind], proposal.kept);
  return (
    <details open={examples.length <= 12}>
      <summary>
        {examples.length < total ? `${examples.length} of the ${whole(total)} changes` : "Changes"}
      </summary>
      <table className="small">
        <thead>
          <tr>
            <th>Unit is</th>
            <th>Recording</th>
            <th className="number">At</th>
            <th>How</th>
          </tr>
        </thead>
        <tbody>
          {examples.map(({ kind, recording, onset_s, what }, index) => (
            <tr key={index}>
              <td>{kind}</td>
              <td>{recording}</td>
              <td className="number">{clock(onset_s, 2)}</td>
              <td>{what}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}
