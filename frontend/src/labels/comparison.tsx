import "./labels.css";
import { keepPreviousData } from "@tanstack/react-query";
import { api, reply, type Schemas } from "../api/client";
import { useProjectQuery } from "../api/queries";

export function useComparison(
  rows: string | undefined,
  columns: string | undefined,
  recording_id?: number,
) {
  return useProjectQuery(
    ["labels", "comparison", rows, columns, recording_id],
    (path, signal) =>
      reply(
        api.GET("/api/projects/{project_id}/comparison", {
          params: {
            path,
            query: { rows: rows as string, columns: columns as string, recording_id },
          },
          signal,
        }),
      ),
    { enabled: !!rows && !!columns, placeholderData: keepPreviousData },
  );
}

const SCORES = [
  ["kappa", "Cohen’s kappa", "Same names, beyond chance."],
  ["v_measure", "V-measure", "Same grouping, whatever the names."],
  ["ari", "ARI", "The same, corrected so that chance is 0."],
  ["butler", "Butler’s score", "Columns are pure. More columns raise it."],
] as const;

export function Scores({ scores, explained }: { scores: Schemas["Scores"]; explained?: boolean }) {
  return (
    <dl className="scores">
      {SCORES.map(
        ([key, name, about]) =>
          scores[key] !== null && (
            <div key={key} title={about}>
              <dt>{name}</dt>
              <dd>{scores[key].toFixed(2)}</dd>
              {explained && <dd className="about">{about}</dd>}
            </div>
          ),
      )}
    </dl>
  );
}
