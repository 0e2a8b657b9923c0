import { useMutation, useQueries } from "@tanstack/react-query";
import { useId, useState } from "react";
import { projectUrl, type Schemas, upload } from "../api/client";
import { useProjectId } from "../api/queries";
import { announce, commit } from "../history/outbox";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Failure, Loading } from "../ui/states";
import type { Picked } from "./files";
import { ReadingForm } from "./ReadingForm";

type Reading = Schemas["Reading"];

/** Shows how each table was understood, takes corrections, and imports those that can be read. */
export function TableImport({ tables, onClose }: { tables: Picked[]; onClose: () => void }) {
  const projectId = useProjectId();
  const dialogId = useId();
  const [readings, setReadings] = useState<Record<number, Reading>>({});
  const [imported, setImported] = useState<number[]>([]);
  const url = (path: string, index: number) =>
    projectUrl(projectId, path, {
      name: tables[index].name,
      reading: JSON.stringify(readings[index] ?? {}),
    });
  const previews = useQueries({
    queries: tables.map(({ file }, index) => ({
      queryKey: ["table preview", dialogId, index, readings[index]],
      queryFn: ({ signal }: { signal: AbortSignal }) =>
        upload<Schemas["TablePreview"]>(url("tables/preview", index), file, { signal }),
      gcTime: 0,
    })),
  });
  const waiting = tables.map((_, index) => index).filter((index) => !imported.includes(index));
  const ready = waiting.filter((index) => previews[index].data && !previews[index].data.problem);
  const run = useMutation({
    mutationFn: async () => {
      let [added, matched] = [0, 0];
      for (const index of ready) {
        const done = await commit(
          projectId,
          upload<Schemas["TableImported"]>(url("tables", index), tables[index].file),
        );
        added += done.added;
        matched += done.matched;
        setImported((indices) => [...indices, index]);
      }
      announce(
        `Added ${count(added, "unit")}${matched ? `, and matched ${matched} already here` : ""}`,
      );
      if (ready.length === waiting.length) onClose();
    },
  });
  const units = ready.reduce((sum, index) => sum + (previews[index].data?.units ?? 0), 0);
  return (
    <Dialog title={`Import ${count(waiting.length, "table")}`} wide onClose={onClose}>
      <div className="stack scroll table-list">
        {waiting.map((index, position) => {
          const { data, error } = previews[index];
          return (
            <details key={index} className="card" open={position === 0}>
              <summary>
                <span className="table-name">{tables[index].name}</span>
                {data &&
                  (data.problem ? (
                    <span className="badge caution">Needs attention</span>
                  ) : (
                    <span className="badge">{`${data.format} · ${count(data.units, "unit")}`}</span>
                  ))}
              </summary>
              <Failure error={error} />
              {data ? (
                <ReadingForm
                  preview={data}
                  asked={readings[index] ?? {}}
                  onChange={(changes) =>
                    setReadings({ ...readings, [index]: { ...readings[index], ...changes } })
                  }
                />
              ) : (
                !error && <Loading />
              )}
            </details>
          );
        })}
      </div>
      <Failure error={run.error} />
      <div className="row end">
        <button type="button" onClick={onClose}>
          {imported.length ? "Leave the rest" : "Cancel"}
        </button>
        <button
          type="button"
          className="primary"
          disabled={!ready.length || run.isPending || previews.some((each) => each.isPending)}
          onClick={() => run.mutate()}
        >
          {run.isPending ? "Importing…" : `Import ${count(units, "unit")}`}
        </button>
      </div>
    </Dialog>
  );
}
